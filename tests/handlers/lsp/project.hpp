#pragma once

#include <fmt/core.h>

#include <thread>

#include "base/text.hpp"
#include "support/world.hpp"

namespace agents::test {

// The resource test/it, in a folder whose name a URI must escape.
class Lsp : public WorldTest {
 protected:
  static constexpr std::string_view kRoot = "my é%41 project";

  void enrol(std::string type, FieldValues fields = {}, std::vector<std::string> excludes = {}) {
    fs::create_directories(path(kRoot));
    fields["root"] = {path(kRoot)};
    fields.try_emplace("timeout", FieldValue{"600"});
    must(workspace().add_resource({.type = std::move(type),
                                   .name = "test/it",
                                   .fields = std::move(fields),
                                   .excludes = std::move(excludes),
                                   .update = true}));
  }

  static std::string inside(std::string_view file) { return fmt::format("{}/{}", kRoot, file); }
  void save(std::string_view file, std::string_view bytes) const {
    fs::create_directories(path(inside(file)).parent_path());
    put(inside(file), bytes);
  }
  [[nodiscard]] std::string load(std::string_view file) const { return get(inside(file)); }
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string in_root(const std::string& script) const {
    return sh(fmt::format("cd {}\n{}", shell_word(kRoot), script));
  }
  [[nodiscard]] std::string contents() const {
    return in_root("find . -printf '%p %y %m\\n' -type f -exec sha256sum {} + | sort");
  }
  [[nodiscard]] ResourceHandle it() const { return resource("test/it"); }
  [[nodiscard]] std::string read(std::string_view at) const { return must(it().read(at)).data; }
  // The processes that work in the root.
  [[nodiscard]] std::vector<std::string> processes() const {
    std::vector<std::string> ids;
    for (const fs::path& process : fs::directory_iterator("/proc")) {
      std::error_code gone;
      if (fs::read_symlink(process / "cwd", gone) == path(kRoot)) ids.push_back(process.filename());
    }
    return ids;
  }
  // What a server has started dies a moment after it.
  [[nodiscard]] std::vector<std::string> survivors() const {
    for (int tries = 0; tries < 600 && !processes().empty(); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return processes();
  }
};

}  // namespace agents::test
