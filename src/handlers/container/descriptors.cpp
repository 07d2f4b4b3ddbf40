#include "handlers/container/container_handler.hpp"
#include "handlers/container/devcontainer.hpp"
#include "handlers/descriptor.hpp"
#include "types/declaration.hpp"

namespace agents::handlers {

Descriptors container_descriptors() {
  using namespace types;
  const auto run_by = [](ContainerHandler::Engine engine) {
    return [engine](HandlerConfig config) {
      return std::make_unique<ContainerHandler>(engine, std::move(config));
    };
  };
  const FieldDefinition timeout =
      integer_field("Seconds that the client may stay silent; 0 for ever", "120");
  const FieldMap named = {
      {"container", required(text_field("The container's name or id"))},
      {"volumes",
       text_field("The mounts that checkpoints cover: their paths, with commas between")},
      {"timeout", timeout}};
  const FieldMap described = {
      {"workspace_folder", required(path_field("The folder that holds .devcontainer"))},
      {"config", text_field("Which of several configurations to use: its folder in .devcontainer")},
      {"docker_path", text_field("The container client to use", "docker")},
      {"mount_git_root", boolean_field("Mount all of the git repository that the folder is in")},
      {"timeout", timeout}};
  return {{declare_family("container", "resource", SandboxStrategy::kClone,
                          "The files of a container")},
          {declare("container.docker", "container", "A Docker container", named),
           run_by(ContainerHandler::Engine::kDocker)},
          {declare("container.podman", "container", "A Podman container", named),
           run_by(ContainerHandler::Engine::kPodman)},
          {declare("container.devcontainer", "container", "A development container", described),
           container::make_devcontainer_handler}};
}

}  // namespace agents::handlers
