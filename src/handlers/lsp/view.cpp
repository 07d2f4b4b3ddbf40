#include "handlers/lsp/view.hpp"

#include "base/text.hpp"
#include "handlers/view.hpp"

namespace agents::lsp {
namespace {

class ProjectView final : public handlers::View {
 public:
  explicit ProjectView(std::unique_ptr<ResourceHandler> folder) : folder_(std::move(folder)) {}

  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override {
    const std::size_t mark = path.rfind('#');
    if (mark == std::string_view::npos || folder_->list_details(path, context)) {
      return folder_->read_to(path, sink, context);
    }
    const std::string_view file = path.substr(0, mark);
    if (mark + 1 == path.size()) return folder_->read_to(file, sink, context);
    if (!folder_->list_details(file, context)) return folder_->read_to(path, sink, context);
    return fail(ErrorCode::kUnsupported, "the language server knows only the present symbols", {},
                "read the whole of " + quote(file));
  }

  Result<std::vector<Child>> list_details(std::string_view path, const Context& context) override {
    return folder_->list_details(path, context);
  }

 private:
  std::unique_ptr<ResourceHandler> folder_;
};

}  // namespace

std::unique_ptr<ResourceHandler> view_project(std::unique_ptr<ResourceHandler> folder) {
  return std::make_unique<ProjectView>(std::move(folder));
}

}  // namespace agents::lsp
