// A checkpoint of the format tree/1 knows no attributes, holes or hard links.

#include <unistd.h>

#include "base/codec.hpp"
#include "store/scratch_store.hpp"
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
      folder.chunks.push_back(must(store.put(bytes)));
    }
    folder.payload = entries.take();
    Encoder root;
    add_entry(root.number(4), "src", true, 0);
    root.raw(Digest::of("its state").view());
    return {.format = "tree/1",
            .root = must(
                store.put_node({.nodes = {must(store.put_node(folder))}, .payload = root.take()}))};
  }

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

}  // namespace
}  // namespace agents::test
