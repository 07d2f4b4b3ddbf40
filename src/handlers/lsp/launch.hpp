#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "agents/handler.hpp"
#include "handlers/lsp/confinement.hpp"
#include "handlers/lsp/project_files.hpp"

namespace agents::lsp {

// A resource's fields, checked.
struct ServerSettings {
  std::vector<std::string> command;
  std::chrono::seconds timeout{30};
  bool confine = true;
  std::vector<fs::path> allow_read;

  static Result<ServerSettings> of(const Settings& settings);
  bool operator==(const ServerSettings&) const = default;
};

// All that a server is started with. A warm one serves only a Launch that equals its own.
struct Launch {
  fs::path root;
  fs::path scratch;
  ServerSettings settings;
  std::vector<Grant> grants;
  std::string options = "{}";    // The JSON of `initializationOptions`.
  std::string compile_commands;  // For clangd to use in place of the project's; may be empty.
  std::string configuration;     // The project's settings that a running server is late to notice.

  static Result<Launch> of(const HandlerConfig& config, const ProjectFiles& files);
  bool operator==(const Launch&) const = default;
};

}  // namespace agents::lsp
