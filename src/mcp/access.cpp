#include "mcp/access.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "project/upkeep.hpp"

namespace agents::mcp {

Access::Access(const Workspace& whole, Workspace selected, const ServerOptions& options,
               Notes& notes)
    : whole_(whole),
      selected_(std::move(selected)),
      source_(options.mode == Mode::kSandbox ? whole : selected_),
      notes_(notes) {
  if (options.mode == Mode::kSandbox) sandboxes_.emplace(whole, options, notes);
}

Result<std::vector<Resource>> Access::resources(std::string_view type) const {
  return selected_.list_resources(type);
}

Result<std::optional<std::string>> Access::sandbox_of(const Resource& resource) {
  if (!sandboxes_) return std::nullopt;
  return sandboxes_->find(resource);
}

Result<ResourceHandle> Access::for_reading(std::string_view name) {
  if (!sandboxes_) return selected_.resource(name);
  const Resource resource = TRY(selected_.find_resource(name));
  return among_sandboxes(TRY(sandboxes_->find(resource)).value_or(resource.name));
}

Result<ResourceHandle> Access::for_reading_at(std::string_view name, std::string_view when) {
  Result<ResourceHandle> past = TRY(for_reading(name)).at(when);
  if (past || !sandboxes_) return past;
  return TRY(selected_.resource(name)).at(when);
}

Result<ResourceHandle> Access::for_writing(std::string_view name, const Context& context) {
  if (!sandboxes_) return selected_.resource(name);
  const Resource resource = TRY(selected_.find_resource(name));
  return among_sandboxes(TRY(sandboxes_->find_or_create(resource, context)));
}

Result<View> Access::for_checkpoint(std::string_view selector, const Context& context) {
  std::vector<std::string> names;
  std::vector<std::string> skipped;
  for (const Resource& resource : TRY(select(selector))) {
    // A checkpoint of the original could not be restored into its sandbox later.
    const Result<std::string> name =
        sandboxes_ ? sandboxes_->find_or_create(resource, context) : resource.name;
    if (name) {
      names.push_back(*name);
    } else if (const Error& error = name.error();
               error.code == ErrorCode::kReadOnly || error.code == ErrorCode::kUnsupported) {
      skipped.push_back("skipped " + quote(resource.name) + ": " + error.cause);
    } else {
      return Failure(error);
    }
  }
  if (names.empty()) {
    return fail(ErrorCode::kUnsupported, "there is nothing to checkpoint", join(skipped, "; "));
  }
  notes_.warn(skipped);
  return view_of(std::move(names));
}

Result<std::optional<View>> Access::for_history(std::string_view selector) {
  std::vector<std::string> names;
  for (const Resource& resource : TRY(select(selector))) {
    if (!sandboxes_) names.push_back(resource.name);
    if (auto sandbox = TRY(sandbox_of(resource))) names.push_back(std::move(*sandbox));
  }
  if (names.empty()) return std::nullopt;
  return TRY(view_of(std::move(names)));
}

void Access::keep_up() const {
  project::thin_in_background(whole_);
}

std::string Access::as_client_knows(std::string text) const {
  return sandboxes_ ? sandboxes_->with_original_names(std::move(text)) : text;
}

Result<std::vector<Resource>> Access::select(std::string_view selector) const {
  if (selector.empty()) return resources();
  return TRY(selected_.restricted_to({std::string(selector)})).list_resources();
}

// A handle changes only its own resource, but its SQL may read the files of the others.
Result<ResourceHandle> Access::among_sandboxes(const std::string& name) const {
  const std::vector<Resource> originals = TRY(resources());
  std::vector<std::string> names = TRY(sandboxes_->names_for(originals));
  names.push_back(name);
  std::ranges::transform(originals, std::back_inserter(names), &Resource::name);
  return TRY(source_.restricted_to(names)).resource(name);
}

Result<View> Access::view_of(std::vector<std::string> names) const {
  Workspace restricted = TRY(source_.restricted_to(names));
  return View{std::move(restricted), std::move(names)};
}

}  // namespace agents::mcp
