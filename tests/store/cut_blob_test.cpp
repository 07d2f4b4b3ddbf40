#include "store/cut_blob.hpp"

#include <algorithm>

#include "base/streams.hpp"
#include "store/cutter.hpp"
#include "store/scratch_store.hpp"
#include "support/world.hpp"

namespace agents::test {
namespace {

using store::Blob;
using store::Cutter;
using Access = store::Source::Access;

class CutBlob : public WorldTest {
 protected:
  static store::ReadAt reader_of(std::string_view bytes) {
    return [bytes](std::uint64_t offset, std::span<char> buffer) {
      bytes.copy(buffer.data(), buffer.size(), offset);
      return Result<void>();
    };
  }

  Digest cut(std::string_view bytes) {
    const auto source = store::Source::of(bytes.size(), reader_of(bytes));
    return must(store::save_blob(must(store::capture_by_content(source, {}, job)), store));
  }

  Digest in_equal_chunks(std::string_view bytes) {
    const Blob blob = must(store::capture_blob(bytes.size(), 1 << 17, reader_of(bytes), {}, job));
    return must(store::save_blob(blob, store));
  }

  store::ScratchStore store{path()};
  Scope scope;
  Context context;
  Job job{store, scope, context};
  const std::string mixed =
      random_bytes(900'000) + std::string(700'000, '\0') + random_bytes(99, 2);
};

// The ends were worked out by another program, from the words of docs/internals/store.md.
TEST_F(CutBlob, EndsItsChunksWhereTheFormatSays) {
  std::string numbers;
  for (int i = 0; i < 100'000; ++i) numbers += std::to_string(i) + "\n";
  EXPECT_THAT(must(store::load_blob(cut(numbers), store)).ends,
              ElementsAre(104888, 216240, 288589, 396854, 523000, 588890));
}

TEST_F(CutBlob, HasOneNameHoweverItIsRead) {
  const Digest name = cut(mixed);
  for (const Access access : {Access::kAtRandom, Access::kByRequests, Access::kInOrder}) {
    for (const std::size_t piece_size : {std::size_t{4099}, Cutter::kSmallest, Cutter::kLargest}) {
      std::uint64_t position = 0;
      const auto read = [&](std::uint64_t offset, std::size_t size) -> Result<std::string> {
        if (access == Access::kInOrder) offset = std::exchange(position, position + size);
        return mixed.substr(offset, size);
      };
      const Blob blob =
          must(store::capture_by_content({mixed.size(), read, piece_size, access}, {}, job));
      EXPECT_EQ(must(store::save_blob(blob, store)), name) << piece_size;
    }
  }
}

TEST_F(CutBlob, IsReadFromAnyPlace) {
  const Blob blob = must(store::load_blob(cut(mixed), store));
  std::string all;
  must(store::stream_blob(blob, append_to(all), job));
  EXPECT_TRUE(all == mixed);
  store::BlobReader reader(blob, store);
  for (const std::uint64_t end : blob.ends) {
    std::string part(300'000, '?');
    part.resize(must(reader.read_at(end - 1, part)));
    EXPECT_TRUE(part == mixed.substr(end - 1, 300'000)) << end;
    EXPECT_TRUE(must(store::read_range(blob, end - 1, part.size(), store)) == part) << end;
  }
  EXPECT_THAT(store::read_range(blob, mixed.size() - 1, 2, store), fails_with(kDamaged, "blob"));
}

TEST_F(CutBlob, FailsWithThePieceThatCannotBeRead) {
  const auto read = [](std::uint64_t offset, std::size_t size) -> Result<std::string> {
    if (offset == 3000) return fail(ErrorCode::kConflict, "it was replaced");
    return std::string(size, 'a');
  };
  for (const Access access : {Access::kAtRandom, Access::kByRequests, Access::kInOrder}) {
    EXPECT_THAT(store::capture_by_content({100'000, read, 1000, access}, {}, job),
                fails_with(ErrorCode::kConflict, "it was replaced"));
  }
}

TEST_F(CutBlob, ANewFirstChunkChangesLittleOfTheList) {
  const auto segments_from = [&](int first) {
    Blob blob;
    for (int i = first; i < 5000; ++i) {
      blob.chunks.push_back(Digest::of(std::to_string(i)));
      blob.fingerprints.emplace_back();
      blob.ends.push_back(blob.size += Cutter::kNormal);
    }
    return must(store.get_node(must(store::save_blob(blob, store)))).nodes;
  };
  const std::vector<Digest> old = segments_from(1);
  const auto is_new = [&](const Digest& id) { return std::ranges::count(old, id) == 0; };
  EXPECT_GT(old.size(), 30);
  EXPECT_LE(std::ranges::count_if(segments_from(0), is_new), 2);
}

TEST_F(CutBlob, EqualsOneOfEqualChunksOnlyIfEveryByteDoes) {
  const Digest old = in_equal_chunks(mixed);
  EXPECT_TRUE(must(store::hold_the_same(old, cut(mixed), job)));
  EXPECT_TRUE(must(store::hold_the_same(cut(mixed), old, job)));
  EXPECT_FALSE(must(store::hold_the_same(old, cut(mixed + "!"), job)));
  for (const std::size_t at : {std::size_t{0}, std::size_t{1'000'000}, mixed.size() - 1}) {
    std::string other = mixed;
    ++other[at];
    EXPECT_FALSE(must(store::hold_the_same(old, cut(other), job))) << at;
  }
}

}  // namespace
}  // namespace agents::test
