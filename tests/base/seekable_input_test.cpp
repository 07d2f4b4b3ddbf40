// A large file that is given to `write` is read where it lies.

#include "base/os/seekable_input.hpp"

#include "base/streams.hpp"
#include "base/text.hpp"
#include "support/world.hpp"

namespace agents::test {
namespace {

class LargeInput : public WorldTest {
 protected:
  void SetUp() override {
    put("large", data);
    sh("touch -d yesterday large");
  }

  std::optional<SeekableInput> open() const {
    return must(
        SeekableInput::in_place(std::make_shared<File>(must(File::open(path("large"), O_RDONLY)))));
  }

  const std::string data = random_bytes(5'000'000);
  std::string piece = std::string(10, '\0');
};

TEST_F(LargeInput, NeedsNoTemporaryFile) {
  EXPECT_EQ(must(SeekableInput::of(open().value().stream(), path("absent"), {})).size(),
            data.size());
  EXPECT_FALSE(SeekableInput::of(source_of(data), path("absent"), {}));
}

TEST_F(LargeInput, IsNeverAMixOfTwoVersions) {
  const SeekableInput input = open().value();
  must(input.read_at(data.size() - piece.size(), piece));
  EXPECT_TRUE(data.ends_with(piece));
  sh("printf x | dd of=large conv=notrunc status=none");
  EXPECT_THAT(input.read_at(0, piece), fails_with(kConflict, "changed while it was read"));
}

TEST_F(LargeInput, IsCopiedIfItIsStillBeingWritten) {
  sh("touch -d tomorrow large");
  EXPECT_FALSE(open());
}

TEST_F(LargeInput, StandardInputIsTakenFromWhereItStands) {
  sh("mkdir folder");
  add("directory", "test/it", "folder");
  EXPECT_EQ(sh("{ head -c 7 >/dev/null; agents resource write test/it copy >/dev/null; wc -c; } "
               "<large"),
            "0\n");
  EXPECT_TRUE(get("folder/copy") == data.substr(7));
}

TEST_F(LargeInput, AFileCanBeWrittenOverItself) {
  sh("mkdir folder; cp -p large folder/alone; cp -p large folder/linked; ln folder/linked "
     "folder/twin");
  add("directory", "test/it", "folder");
  for (const std::string name : {"alone", "linked"}) {
    sh(replace_all("agents resource write test/it NAME --no-checkpoint --file folder/NAME", "NAME",
                   name));
    EXPECT_TRUE(get("folder/" + name) == data) << name;
  }
}

}  // namespace
}  // namespace agents::test
