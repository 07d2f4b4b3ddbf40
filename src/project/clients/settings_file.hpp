#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.hpp"
#include "project/clients/clients.hpp"

namespace agents::project {

// A client's file, as it is now.
struct SettingsFile {
  fs::path path;
  std::optional<std::string> text;  // Nothing if it is absent.

  static Result<SettingsFile> read(const fs::path& path);

  // The line break that it uses.
  [[nodiscard]] std::string_view newline() const;
  // Lines count from 1, and 0 is none. The cause must quote nothing: the file may hold secrets.
  [[nodiscard]] Failure refusal(std::size_t line, std::string cause) const;
  // Adds an edit to the plan, unless the file is that way already.
  void change_to(std::optional<std::string> wanted, std::string purpose, ClientPlan& plan) const;
};

}  // namespace agents::project
