#include "support/history.hpp"

#include <unistd.h>

#include "tree/judge.hpp"

namespace agents::test {
namespace {

class JudgedFolder final : public Subject {
 public:
  explicit JudgedFolder(const World& world) : world_(world) {}

  [[nodiscard]] FieldValues fields() const override { return {{"path", {location()}}}; }
  [[nodiscard]] std::string location() const override { return world_.path("tree"); }
  [[nodiscard]] bool exists() const override { return world_.exists("tree"); }
  void destroy() const override { world_.sh("rm -rf tree"); }
  [[nodiscard]] std::string dump() const override { return full_listing(world_, "tree"); }

 private:
  const World& world_;
};

// Each step makes room for itself, so none may fail. $a and $b are paths, and $n is a digit.
constexpr std::string_view kFolderTools = R"sh(cd tree
folder() { [[ $1 == . ]] || { folder "$(dirname "$1")"; [[ -d $1 && ! -L $1 ]] || { rm -rf "$1"; mkdir "$1"; }; }; }
vacant() { folder "$(dirname "$1")"; rm -rf "$1"; }
file() { folder "$(dirname "$1")"; [[ -f $1 && ! -L $1 ]] || { rm -rf "$1"; echo "$1" >"$1"; }; }
any() { folder "$(dirname "$1")"; [[ -e $1 && ! -L $1 ]] || file "$1"; }
put() { vacant "$1"; mv -T new "$1"; }
)sh";

std::string random_path(Dice& dice) {
  std::string path = ".";
  for (std::size_t depth = dice.below(3) + 1; depth > 0; --depth) {
    path += "/" + dice.one_of({"a", "a-wal", "b c", "\xff\n*"});
  }
  return shell_word(path + (dice.one_in(2) ? "" : ".d"));
}

std::string random_file_change(Dice& dice) {
  std::vector<std::string> changes = {
      R"(folder "$a")",
      R"(vacant "$a")",
      R"(file "$a"; echo $n >>"$a")",
      R"(file "$a"; : >"$a")",
      R"(seq $n 50000 >new; put "$a")",
      R"(ln -s /nowhere/$n new; put "$a")",
      R"(any "$a"; mv -T "$a" new; put "$b")",
      R"(file "$a"; ln "$a" new; put "$b")",
      R"(file "$a"; ln "$a" new; put "$b"; file "$b"; ln -f "$b" new; put "./link$n")",
      R"(file "$a"; cp -a --sparse=never "$a" new; put "$a")",
      R"(truncate -s 3M new; echo x | dd of=new bs=256K seek=$n conv=notrunc status=none; put "$a")",
      R"(any "$a"; chmod $((n % 4))7$n$n "$a")",
      R"(any "$a"; setfattr -n user.$((n % 2)) -v 0x000$n "$a")",
      R"(any "$a"; setfacl -m u:$(id -u):$n "$a")",
      R"(folder "$a"; setfacl -d -m g:$(id -g):$n "$a")",
      R"(any "$a"; setfacl -b "$a")"};
  if (::geteuid() == 0) {
    changes.emplace_back(R"(folder "${a%/*}"; [[ -L $a ]] || any "$a"; chown -h $n:1$n "$a")");
  }
  std::string script = "a=" + random_path(dice);
  script += " b=" + random_path(dice);
  script += " n=" + dice.number_below(8);
  return script + "; " + dice.one_of(changes) + "\n";
}

class FolderHistory : public WorldTest, public testing::WithParamInterface<unsigned> {};

TEST_P(FolderHistory, EveryRollbackIsExact) {
  Dice dice(GetParam());
  sh("mkdir tree");
  add("directory", "tree", "tree");
  const auto step = [&] {
    std::string script;
    for (int i = 0; i < 6; ++i) script += random_file_change(dice);
    sh(std::string(kFolderTools) + script);
    return script;
  };
  check_history(*this, JudgedFolder(*this), {.resource = "tree", .step = step}, dice);
}

INSTANTIATE_TEST_SUITE_P(Seeds, FolderHistory, testing::ValuesIn(history_seeds(3)));

}  // namespace
}  // namespace agents::test
