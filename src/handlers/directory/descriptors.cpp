#include "handlers/descriptor.hpp"
#include "handlers/directory/directory_handler.hpp"
#include "types/declaration.hpp"

namespace agents::handlers {

Descriptors directory_descriptors() {
  using namespace types;
  const auto shaped = [](DirectoryHandler::Shape shape) {
    return [shape](HandlerConfig config) {
      return std::make_unique<DirectoryHandler>(shape, std::move(config));
    };
  };
  return {{declare("file", "resource", "One file", {{"path", required(path_field("The file"))}}),
           shaped(DirectoryHandler::Shape::kOneFile)},
          {declare("directory", "resource", "A folder and everything in it",
                   {{"path", required(path_field("The folder"))}}),
           shaped(DirectoryHandler::Shape::kFolder)}};
}

}  // namespace agents::handlers
