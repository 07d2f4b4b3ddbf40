#pragma once

#include <memory>
#include <optional>
#include <string>

#include "handlers/container/files.hpp"

namespace agents::handlers::container {

// A development container that is running.
struct Running {
  Shell exec;  // `devcontainer exec`
  Files files;
  std::string workspace;  // Where the folder is in the container; empty unless it is mounted.
  bool is_new = false;    // It has just been brought up.

  // What the user typed, which starts at the workspace folder if it is relative.
  Result<std::string> path_from(std::string_view typed) const;
  // The same path relative to the workspace folder. Fails if it is not in the folder on this
  // machine, or holds a mount. `path` is the entry or target of `place`.
  Result<std::string> in_workspace(const std::string& path, const Place& place) const;
  Result<Words> list(const std::string& path, const Context& context) const;
};

// The development container of a folder, through the `devcontainer` command.
class Devcontainer {
 public:
  // The configuration must outlive the object and what it gives.
  static Result<Devcontainer> of(const HandlerConfig& config);

  // Nothing if the folder has no container. Fails with kConflict if that is not running.
  Result<std::optional<Running>> find(const Context& context) const;
  // The same, but a missing one is brought up.
  Result<Running> activate(const Context& context) const;
  // Removes the folder's containers.
  Result<void> remove(const Context& context) const;

  // The one that the field `config` names, or else the usual one, or else the only one in a folder
  // of .devcontainer. Fails with kNotFound if there is none, and with kAmbiguous.
  Result<fs::path> configuration() const;

 private:
  Devcontainer(const HandlerConfig& config, fs::path folder, Client engine, Client command)
      : config_(config),
        folder_(std::move(folder)),
        engine_(std::move(engine)),
        command_(std::move(command)) {}

  // Those that were made from that configuration; all of the folder's if it is empty.
  Result<std::vector<Container>> containers(const fs::path& file, const Context& context) const;
  Result<Client> subcommand(const std::string& name) const;

  const HandlerConfig& config_;
  fs::path folder_;  // With its links, as editors label the container.
  Client engine_;
  Client command_;
};

// A DevcontainerHandler whose previews know what a rollback of the folder keeps.
[[nodiscard]] std::unique_ptr<ResourceHandler> make_devcontainer_handler(HandlerConfig config);

}  // namespace agents::handlers::container
