#include "workspace/files/text_files.hpp"

#include <string>

namespace agents::workspace {

Result<void> read_text(const BoundResource& resource, std::string_view path, const ByteSink& sink,
                       const Context& context) {
  // Without the mark, a language server reports on the file.
  const char* mark = resource.handler_type == "lsp" ? "#" : "";
  return resource.handler->read_to(std::string(path) + mark, sink, context);
}

}  // namespace agents::workspace
