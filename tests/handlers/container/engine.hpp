#pragma once

#include <memory>
#include <string>

#include "support/world.hpp"

namespace agents::test {

inline const WriteOptions without_checkpoint{.checkpoint = false};

// An engine of its own, from scripts/container-engine. While it lasts, `podman`, `docker` and
// `devcontainer` reach only that, for this process and for a world's scripts.
class Engine {
 public:
  // The one that is running, or a new one. `kind` is "podman", "docker", or "docker_on_podman" for
  // Docker's client on Podman's socket.
  [[nodiscard]] static std::shared_ptr<Engine> of(const std::string& kind);

  explicit Engine(const std::string& verb);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

 private:
  [[nodiscard]] Finished control(const std::string& verb) const;

  World folder_;
  std::string old_path_;
};

}  // namespace agents::test
