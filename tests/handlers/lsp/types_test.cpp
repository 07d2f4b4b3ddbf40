// The types of language server: their place in the handlers' contract, and their fields.

#include <fmt/core.h>

#include "contract/rig.hpp"
#include "handlers/lsp/project.hpp"

namespace agents::test {
namespace {

class RootSubject final : public PathSubject {
 public:
  RootSubject(const World& world, const std::string& name, FieldValues more = {})
      : PathSubject(world, name), more_(std::move(more)) {}

  [[nodiscard]] FieldValues fields() const override {
    FieldValues all = more_;
    all["root"] = {location()};
    all["timeout"] = {"600"};
    return all;
  }

 private:
  FieldValues more_;
};

Rig rig_for(std::string type, const std::string& file, std::string data, FieldValues more = {}) {
  return {.type = std::move(type),
          .make =
              [more = std::move(more)](const World& world, const std::string& name) {
                return std::make_unique<RootSubject>(world, name, more);
              },
          .create = "mkdir -p $1/b; echo >$1/" + file,
          .change = "touch $1/b/c; echo >>$1/" + file,
          .children = {file, "b"},
          .path = file,
          .data = std::move(data)};
}

const JoinsContract joins([] {
  return std::vector{rig_for("lsp", "a", "written", {{"command", {"clangd"}}}),
                     rig_for("lsp.clangd", "a.c", "int written;\n"),
                     rig_for("lsp.pylsp", "a.py", "written = 1\n")};
});

TEST_F(Lsp, BadFieldsAreRefusedWhenAdded) {
  for (const char* flags : {"--command ''", "--command '\"x'", "--timeout 0", "--allow-read here",
                            "--confine perhaps"}) {
    EXPECT_NE(run(fmt::format("agents resource add lsp.pylsp it --root . {}", flags)).status, 0)
        << flags;
  }
  sh("agents resource add lsp.pylsp it --root . --timeout 5 --allow-read /a:/b --confine false");
}

}  // namespace
}  // namespace agents::test
