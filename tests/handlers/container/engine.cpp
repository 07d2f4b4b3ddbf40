#include "handlers/container/engine.hpp"

#include <cstdlib>

#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::test {
namespace {

void require_success(const Finished& finished) {
  if (finished.status != 0) throw std::runtime_error("the engine failed:\n" + finished.err);
}

}  // namespace

std::shared_ptr<Engine> Engine::of(const std::string& kind) {
  static std::weak_ptr<Engine> running;
  std::shared_ptr<Engine> engine = running.lock();
  if (!engine) running = engine = std::make_shared<Engine>(kind == "docker" ? "dockerd" : "start");
  if (kind == "docker_on_podman") require_success(engine->control("serve"));
  return engine;
}

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs between tests.
Engine::Engine(const std::string& verb) : old_path_(environment_variable("PATH").value_or("")) {
  require_success(control(verb));
  ::setenv("PATH", join({folder_.path("e/bin"), old_path_}, ":").c_str(), 1);
  ::unsetenv("DOCKER_HOST");
  ::unsetenv("CONTAINER_HOST");
}

Engine::~Engine() {
  ::setenv("PATH", old_path_.c_str(), 1);
  const Finished stopped = control("stop");
  EXPECT_EQ(stopped.status, 0) << stopped.err;
}
// NOLINTEND(concurrency-mt-unsafe)

// The name is short because Podman limits the length of its paths.
Finished Engine::control(const std::string& verb) const {
  return folder_.run(
      join({shell_word(source_folder() + "/scripts/container-engine"), verb, "e"}, " "));
}

}  // namespace agents::test
