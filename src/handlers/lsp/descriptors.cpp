#include "handlers/descriptor.hpp"
#include "handlers/lsp/lsp_handler.hpp"
#include "types/declaration.hpp"

namespace agents::handlers {

Descriptors lsp_descriptors() {
  using namespace types;
  const std::string command = "The command that starts the server";
  const FieldMap fields = {
      {"root", required(path_field("The project's folder"))},
      {"command", required(text_field(command))},
      {"timeout", integer_field("Seconds to wait for each of the server's answers", "30")},
      {"allow_read",
       text_field("What else the server may read: absolute paths, with colons between")},
      {"confine", boolean_field("Whether the kernel keeps the server from other files")}};
  return {{declare("lsp", "resource", "A project seen through a language server", fields),
           lsp::handler_factory()},
          {declare("lsp.clangd", "lsp", "A C or C++ project seen through clangd",
                   {{"command", text_field(command, "clangd")}})},
          {declare("lsp.pylsp", "lsp", "A Python project seen through pylsp",
                   {{"command", text_field(command, "pylsp")}})}};
}

}  // namespace agents::handlers
