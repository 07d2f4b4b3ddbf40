#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/os/file.hpp"
#include "handlers/container/client.hpp"

namespace agents::handlers::container {

struct Mount {
  std::string destination;
  std::filesystem::path source;  // On the engine's machine; empty unless it is a bind mount.
  bool is_in_memory = false;
  bool is_read_only = false;
};

// What the engine says about a container.
struct Inspection {
  enum class State { kRunning, kRestarting, kStopped };

  std::string id;
  State state = State::kRunning;
  std::string image;
  std::string image_id;
  std::vector<Mount> mounts;
  Words labels;    // Their keys.
  Words programs;  // Where its first program may be, in the order of the search.
  bool has_network = true;
  bool is_read_only = false;
  bool maps_users = false;  // It has a user namespace of its own.
  bool is_podmans = false;
  bool goes_when_stopped = false;  // It was made with --rm.

  [[nodiscard]] bool is_running() const { return state == State::kRunning; }
};

// Who a command runs as. The default is root.
struct User {
  std::uint32_t id = 0;
  std::uint32_t group = 0;

  [[nodiscard]] static User owning(const Permissions& file) { return {file.owner, file.group}; }
  [[nodiscard]] std::string text() const;  // As `--user` and `chown` take it.
  auto operator<=>(const User&) const = default;
};

// A container as Docker's client, or one that takes the same arguments, knows it.
class Container {
 public:
  // Fails unless `name` can be a container's name or id.
  static Result<Container> named(Client client, std::string name);

  [[nodiscard]] const Client& client() const { return client_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  // Fails with kNotFound if it is missing, and with kConflict if it is paused.
  Result<Inspection> inspect_any(const Context& context) const;
  // The same, but also with kConflict if it is stopped.
  Result<Inspection> inspect(const Context& context) const;

  [[nodiscard]] Shell as_its_user() const;
  [[nodiscard]] Shell as(const User& user) const;
  [[nodiscard]] Shell with_input_as(const User& user) const;
  [[nodiscard]] Shell as_root() const { return as({}); }
  // Runs each command as root in a passing container of the same image, which has this one's
  // volumes and no network. Nothing if owners would have other numbers there.
  [[nodiscard]] std::optional<Shell> at_its_volumes(const Inspection& inspection) const;

  Result<void> start(const Context& context) const;
  // At once, and so that no restart policy starts it again.
  Result<void> stop(const Context& context) const;

  // Makes `copy` from a commit of this container. It only sleeps, and shares no volume or port.
  Result<void> copy_to(const Container& copy, const Context& context) const;
  // Succeeds if it is gone already. Its anonymous volumes go too.
  Result<void> remove(const Context& context) const;
  // The same for one that copy_to() has made, with the commit.
  Result<void> remove_copy(const Context& context) const;

 private:
  Container(Client client, std::string name) : client_(std::move(client)), name_(std::move(name)) {}

  std::string image_of_copy() const { return "localhost/" + name_; }

  Client client_;
  std::string name_;
};

// An absolute path in a container, without `.`, `..` or a slash at its end. A relative one starts
// at `base`.
[[nodiscard]] std::string normal_path(std::string_view path, std::string_view base = "/");
// The folder that holds such a path.
[[nodiscard]] std::string folder_of_path(const std::string& path);

}  // namespace agents::handlers::container
