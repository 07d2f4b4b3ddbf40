// A checkpoint of the format tree/1 knows no attributes, holes or hard links, and has its large
// files in chunks of one size.

#include <unistd.h>

#include "base/codec.hpp"
#include "store/blob.hpp"
#include "store/scratch_store.hpp"
#include "tree/compare/compare.hpp"
#include "tree/compare/equivalence.hpp"
#include "tree/judge.hpp"
#include "tree/restore/restore.hpp"

namespace agents::test {
namespace {

class FirstTreeFormat : public WorldTest {
 protected:
  // A folder of mode 0750 with these files, of mode 0660, byte for byte as that format has it.
  Manifest stored(const std::map<std::string, std::string>& files) {
    const auto add_entry = [](Encoder& out, const std::string& name, bool is_folder,
                              std::size_t size) {
      out.text(name).flag(is_folder).text("").number(is_folder ? 0750 : 0660);
      out.number(::geteuid())
          .number(::getegid())
          .number(size)
          .flag(true)
          .number(1)
          .number(2)
          .number(3);
    };
    Node folder;
    Encoder entries;
    entries.number(0);
    for (const auto& [name, bytes] : files) {
      add_entry(entries, name, false, bytes.size());
      if (bytes.size() <= tree::kFileChunkSize) {
        folder.chunks.push_back(must(store.put(bytes)));
      } else {
        folder.nodes.push_back(in_equal_chunks(bytes));
      }
    }
    folder.payload = entries.take();
    Encoder root;
    add_entry(root.number(4), "src", true, 0);
    const Digest listing = must(store.put_node(folder));
    root.raw(listing.view());  // Any state will do that differs where the content does.
    return {.format = "tree/1",
            .root = must(store.put_node({.nodes = {listing}, .payload = root.take()})),
            .state = listing};
  }

  Digest in_equal_chunks(std::string_view bytes) {
    const auto read = [&](std::uint64_t offset, std::span<char> buffer) {
      bytes.copy(buffer.data(), buffer.size(), offset);
      return Result<void>();
    };
    return must(store::save_blob(
        must(store::capture_blob(bytes.size(), tree::kFileChunkSize, read, {}, job)), store));
  }

  Manifest present() { return must(tree::capture_tree({path("src")}, {}, job)); }

  store::ScratchStore store{path()};
  Scope scope;
  Context context;
  Job job{store, scope, context};
};

TEST_F(FirstTreeFormat, IsNoChangeAndCostsNoAttributeHoleOrLink) {
  sh(R"(mkdir -m 750 src; cd src; echo old >a; ln a b; truncate -s 128K sparse; chmod 660 *
        setfacl -m u:7:rw,g::- a; setfattr -n user.origin -v here . a)");
  const std::string before = full_listing(*this, "src");
  const Manifest old = stored({{"a", "old\n"}, {"b", "old\n"}, {"sparse", get("src/sparse")}});
  EXPECT_TRUE(must(tree::equivalent(old, must(tree::capture_tree({path("src")}, {}, job)), job)));

  sh("cd src; echo new | tee -a a sparse");
  const auto restore = must(tree::begin_restore({path("src")}, old, job));
  EXPECT_FALSE(must(tree::equivalent(old, must(restore->capture()), job)));
  must(restore->check());
  must(restore->apply());
  EXPECT_THAT(restore->warnings(), IsEmpty());
  EXPECT_EQ(full_listing(*this, "src"), before);
  EXPECT_EQ(sh("stat -c %b src/sparse"), "0\n");
}

TEST_F(FirstTreeFormat, ALargeFileIsTheSameHoweverItWasCut) {
  const std::string bytes = random_bytes(700'000);
  for (const char* name : {"src/same", "src/mode", "src/edited"}) put(name, bytes);
  sh("chmod 750 src; chmod 660 src/*");
  const Manifest old = stored({{"edited", bytes}, {"mode", bytes}, {"same", bytes}});
  EXPECT_TRUE(must(tree::equivalent(old, present(), job)));

  sh("chmod 600 src/mode");
  flip_byte(path("src/edited"), 0.9);
  const ResourceChanges changes = must(tree::compare_trees(old, present(), {}, job));
  ASSERT_THAT(changes.files, SizeIs(2));
  EXPECT_TRUE(changes.files[0].content_changed);
  EXPECT_FALSE(changes.files[1].content_changed);

  const std::string untouched = "stat -c '%i %y' src/same src/mode";
  const std::string before = sh(untouched);
  const auto restore = must(tree::begin_restore({path("src")}, old, job));
  must(restore->capture());
  must(restore->check());
  EXPECT_TRUE(must(tree::equivalent(old, must(restore->apply()), job)));
  EXPECT_THAT(restore->warnings(), IsEmpty());
  EXPECT_TRUE(get("src/edited") == bytes);
  EXPECT_EQ(sh(untouched), before);
}

TEST_F(FirstTreeFormat, AStepOnALargeFileIsTakenBackWithoutAConflict) {
  const std::string first = random_bytes(300'000, 1);
  const std::string second = random_bytes(300'000, 2);
  put("src/data", second);
  sh("chmod 750 src; chmod 660 src/*");
  Merge merge{.patches = {{stored({{"data", second}}), stored({{"data", first}})}}};
  const auto restore = must(tree::begin_merge({path("src")}, merge, job));
  must(restore->capture());
  must(restore->check());
  must(restore->apply());
  EXPECT_TRUE(get("src/data") == first);
}

}  // namespace
}  // namespace agents::test
