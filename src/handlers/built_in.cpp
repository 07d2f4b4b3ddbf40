#include "handlers/built_in.hpp"

#include "agents/database_handler.hpp"
#include "drivers/dbx_client/driver.hpp"
#include "drivers/odbc/driver.hpp"
#include "engines/engine.hpp"
#include "handlers/container/container_handler.hpp"
#include "handlers/container/devcontainer.hpp"
#include "handlers/database/foreign_handler.hpp"
#include "handlers/directory/directory_handler.hpp"
#include "handlers/lsp/lsp_handler.hpp"
#include "handlers/s3/handler.hpp"

namespace agents::handlers {

std::map<std::string, HandlerFactory, std::less<>> built_in_handlers() {
  std::map<std::string, HandlerFactory, std::less<>> factories;
  for (const engines::Engine* engine : engines::all()) {
    factories[std::string(engine->name())] = [engine](HandlerConfig config) {
      return std::make_unique<DatabaseResourceHandler>(*engine, std::move(config));
    };
  }
  factories["container.devcontainer"] = container::make_devcontainer_handler;
  factories["container.docker"] = [](HandlerConfig config) {
    return std::make_unique<ContainerHandler>(ContainerHandler::Engine::kDocker, std::move(config));
  };
  factories["container.podman"] = [](HandlerConfig config) {
    return std::make_unique<ContainerHandler>(ContainerHandler::Engine::kPodman, std::move(config));
  };
  factories["dbx"] = [](HandlerConfig config) {
    return std::make_unique<ForeignDatabaseHandler>(drivers::dbx_client::driver(),
                                                    std::move(config));
  };
  factories["odbc"] = [](HandlerConfig config) {
    return std::make_unique<ForeignDatabaseHandler>(drivers::odbc::driver(), std::move(config));
  };
  factories["cloud.s3"] = s3::make_handler;
  factories["directory"] = [](HandlerConfig config) {
    return std::make_unique<DirectoryHandler>(DirectoryHandler::Shape::kFolder, std::move(config));
  };
  factories["file"] = [](HandlerConfig config) {
    return std::make_unique<DirectoryHandler>(DirectoryHandler::Shape::kOneFile, std::move(config));
  };
  factories["lsp"] = lsp::handler_factory();
  return factories;
}

}  // namespace agents::handlers
