#include "store/store.hpp"

#include "store/blob.hpp"
#include "store/reachability.hpp"
#include "store/scratch_store.hpp"
#include "support/world.hpp"

namespace agents::test {
namespace {

using store::Store;

class StoreTest : public WorldTest {
 protected:
  [[nodiscard]] std::unique_ptr<Store> open(FileLock::Mode lease = FileLock::Mode::kShared) const {
    return must(Store::open(path("home/store"), lease, {}));
  }

  [[nodiscard]] Digest keep(std::string_view bytes) const {
    const auto store = open();
    const Digest id = must(store->put(bytes));
    must(store->commit());
    return id;
  }

  const std::string noise = random_bytes(5000);
};

TEST_F(StoreTest, NamesCompressesAndDeduplicates) {
  EXPECT_EQ(keep("").hex(), EMPTY_CONTENT_HASH);
  const std::string text(100'000, 'a');
  const Digest id = keep(text);
  const std::uint64_t size = pack_bytes();
  EXPECT_LT(size, 1000);
  EXPECT_EQ(keep(text), id);
  EXPECT_EQ(pack_bytes(), size);
  EXPECT_EQ(must(open()->get(id)), text);
}

TEST_F(StoreTest, KeepsNothingThatWasNotCommitted) {
  const Digest id = must(open()->put("draft"));
  EXPECT_THAT(packs(), IsEmpty());
  EXPECT_FALSE(must(open()->contains(id)));
}

TEST_F(StoreTest, ReadsAndCommitsBesideAnotherLeaseThatAddsChunks) {
  const auto store = open();
  const Digest ours = must(store->put("ours"));
  const Digest theirs = keep(noise);
  EXPECT_EQ(must(store->get(theirs)), noise);
  must(store->commit());
  EXPECT_TRUE(must(store->contains(ours)));
  EXPECT_TRUE(must(store->contains(theirs)));
}

TEST_F(StoreTest, NoticesAFlipOfAnyByteOfARecord) {
  const Digest id = keep("a short chunk, a short chunk, a short chunk, a short chunk");
  const fs::path pack = packs().at(0);
  const std::string intact = get(pack.native());
  for (std::size_t at = store::kPackMagic.size(); at < intact.size(); ++at) {
    std::string damaged = intact;
    damaged[at] = static_cast<char>(~static_cast<unsigned>(damaged[at]));
    put(pack.native(), damaged);
    EXPECT_THAT(open()->get(id), fails_with(kDamaged, pack.filename())) << at;
  }
  put(pack.native(), intact);
  EXPECT_TRUE(open()->get(id).has_value());
  EXPECT_FALSE(open()->any_lost());
}

TEST_F(StoreTest, StoresALostChunkAgain) {
  const Digest id = keep(noise);
  fs::resize_file(packs().at(0), 100);
  EXPECT_FALSE(must(open()->contains(id)));
  EXPECT_TRUE(open()->is_lost(id));
  EXPECT_EQ(keep(noise), id);
  EXPECT_FALSE(open()->any_lost());
  EXPECT_EQ(must(open()->get(id)), noise);
}

TEST_F(StoreTest, WhenDistrustfulReplacesABadCopyThatNobodyHadNoticed) {
  const Digest id = keep(noise);
  flip_byte(packs().at(0), 0.5);
  const auto store = open();
  store->distrust_stored_copies();
  must(store->put(noise));
  must(store->commit());
  EXPECT_EQ(must(open()->get(id)), noise);
}

TEST_F(StoreTest, RebuildsItsIndexFromThePacks) {
  const Digest id = keep(noise);
  put("home/store/index.db", random_bytes(4096));
  EXPECT_THAT(Store::open(path("home/store"), FileLock::Mode::kShared, {}),
              fails_with(kDamaged, "rebuilt from the packs"));
  fs::remove(path("home/store/index.db"));
  EXPECT_EQ(must(open()->get(id)), noise);
}

TEST_F(StoreTest, ARebuiltIndexHasTheRecordsBehindADamagedHeader) {
  const auto store = open();
  must(store->put(random_bytes(300'000, 2)));
  const Digest behind = must(store->put(noise));
  must(store->commit());
  std::string bytes = get(packs().at(0).native());
  bytes.replace(store::kPackMagic.size(), 40, 40, '\7');
  put(packs().at(0).native(), bytes);
  fs::remove(path("home/store/index.db"));
  EXPECT_EQ(must(open()->get(behind)), noise);
}

TEST_F(StoreTest, InspectsThePacksThatWereTouchedAndThoseThatItIsAskedTo) {
  const Digest touched = keep(noise);
  const fs::path first = packs().at(0);
  const Digest rotten = keep(random_bytes(5000, 2));
  for (const fs::path& pack : packs()) {
    flip_byte(pack, 0.5);
    if (pack == first) continue;
    sql("home/store/index.db",
        "UPDATE checks SET stamp = " + sh("stat -c %.9Z " + pack.native() + " | tr -d .") +
            " WHERE pack = 0x" + pack.stem().native());
  }
  const auto store = open();
  must(store->inspect(0, {}));
  EXPECT_TRUE(store->is_lost(touched));
  EXPECT_FALSE(store->is_lost(rotten));  // So that pack was not read.
  must(store->inspect(store::DigestSet{rotten}, {}));
  EXPECT_TRUE(open()->is_lost(rotten));
}

TEST_F(StoreTest, KnowsThePacksOfAStateAfterAChunkHasMoved) {
  const Digest leaf = keep(noise);
  const fs::path first = packs().at(0);
  const auto slow = open();
  const Digest root = must(slow->put_node({.chunks = {must(slow->put(noise))}}));
  slow->note_capture(root, {});
  const auto other = open();
  must(other->put_record(leaf, must(other->get_record(leaf))));
  const std::vector<fs::path> drafts = packs();
  must(other->commit());
  must(slow->commit());
  for (const fs::path& pack : drafts) {
    if (pack != first && fs::file_size(pack) > noise.size()) fs::remove(pack);
  }
  const auto next = open();
  must(next->rely_on(root, {}));
  EXPECT_TRUE(next->is_lost(leaf));
}

TEST_F(StoreTest, FollowsLinksToAnyDepth) {
  constexpr std::size_t kDepth = 30'000;
  const Digest leaf = keep(noise);
  const fs::path pack = packs().at(0);
  const auto store = open();
  Digest root = must(store->put_node({.chunks = {leaf}}));
  for (std::size_t i = 1; i < kDepth; ++i) root = must(store->put_node({.nodes = {root}}));
  const Scope scope;
  const Context context;
  must(store::check_links({.nodes = {root}}, {*store, scope, context}));

  flip_byte(pack, 0.5);
  store::Reachability reader(*store, store::Reachability::Depth::kBytes, context);
  EXPECT_TRUE(must(reader.visit(root)).has_value());
  EXPECT_THAT(reader.reached(), SizeIs(kDepth + 1));
}

TEST_F(StoreTest, SweepsDeadChunksOutOfASharedPack) {
  const auto store = open(FileLock::Mode::kExclusive);
  const Digest live = must(store->put("live"));
  const Digest dead = must(store->put(noise));
  must(store->commit());
  const std::uint64_t before = pack_bytes();
  const store::Space promised = must(store->sweep({live}, true, {}));
  EXPECT_EQ(pack_bytes(), before);
  EXPECT_EQ(must(store->sweep({live}, false, {})).freed, promised.freed);
  EXPECT_EQ(pack_bytes(), before - promised.freed);
  EXPECT_EQ(must(store->get(live)), "live");
  EXPECT_FALSE(must(store->contains(dead)));
}

TEST_F(StoreTest, AScratchStoreReadsItsBaseAndAddsNothing) {
  const Digest kept = keep("kept");
  const auto base = open();
  store::ScratchStore scratch(path(), base.get());
  EXPECT_EQ(must(scratch.get(must(scratch.put(noise)))), noise);
  EXPECT_EQ(must(scratch.get(kept)), "kept");
  EXPECT_EQ(base->bytes_added(), 0);
}

TEST_F(StoreTest, ABlobStoresOnlyItsChangedChunks) {
  std::string bytes = random_bytes(1'000'001);
  const auto store = open();
  const Scope scope;
  const Context context;
  const store::ReadAt read = [&](std::uint64_t offset, std::span<char> buffer) {
    bytes.copy(buffer.data(), buffer.size(), offset);
    return Result<void>();
  };
  const auto capture = [&](const store::Blob& previous) {
    const auto blob =
        must(store::capture_blob(bytes.size(), 1000, read, previous, {*store, scope, context}));
    return must(store::load_blob(must(store::save_blob(blob, *store)), *store));
  };
  const store::Blob first = capture({});
  const std::uint64_t stored = store->bytes_added();
  bytes.replace(499'990, 5, "patch");
  const store::Blob second = capture(first);
  EXPECT_LT(store->bytes_added() - stored, 6000);
  std::string tail(600'000, '\0');
  tail.resize(must(store::BlobReader(second, *store).read_at(499'000, tail)));
  EXPECT_TRUE(tail == bytes.substr(499'000));
}

}  // namespace
}  // namespace agents::test
