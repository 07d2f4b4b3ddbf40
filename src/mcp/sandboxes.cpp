#include "mcp/sandboxes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxStemBytes = 40;
constexpr std::size_t kIdDigits = 6;

// The id keeps apart resources of one name: in two namespaces, or removed and added again.
std::string sandbox_name(const Resource& original) {
  const std::string_view stem = split(original.name, '/').back();
  return fmt::format("sandbox/mcp-{}-{}", stem.size() <= kMaxStemBytes ? stem : "resource",
                     original.id.substr(0, kIdDigits));
}

}  // namespace

Result<std::optional<std::string>> Sandboxes::find(const Resource& original) {
  std::string name = sandbox_name(original);
  if (std::ranges::any_of(TRY(workspace_.list_sandboxes()), [&](const SandboxInfo& each) {
        return each.name == name && each.original_id == original.id;
      })) {
    announce(original, name);
    return name;
  }
  if (originals_.erase(name) > 0) {
    notes_.add(fmt::format(
        "A person has committed or discarded the sandbox of {}. You now see the original as it "
        "is, and the sandbox's checkpoints no longer apply.",
        original.name));
  }
  return std::nullopt;
}

Result<std::string> Sandboxes::find_or_create(const Resource& original, const Context& context) {
  if (auto found = TRY(find(original))) return *found;
  if (original.read_only) {
    return fail(ErrorCode::kReadOnly, "cannot change " + quote(original.name), "it is read-only");
  }
  const auto created = workspace_.create_sandbox(original.name, sandbox_name(original), context);
  if (!created) {
    if (auto found = TRY(find(original))) return *found;  // Another server was quicker.
    return Failure(created.error());
  }
  announce(original, created->name);
  notes_.warn(created->warnings);
  return created->name;
}

Result<std::vector<std::string>> Sandboxes::names_for(
    const std::vector<Resource>& originals) const {
  std::vector<std::string> names;
  for (const SandboxInfo& sandbox : TRY(workspace_.list_sandboxes())) {
    const auto original = std::ranges::find(originals, sandbox.original_id, &Resource::id);
    if (original != originals.end() && sandbox.name == sandbox_name(*original)) {
      names.push_back(sandbox.name);
    }
  }
  return names;
}

std::string Sandboxes::with_original_names(std::string text) const {
  for (const auto& [name, original] : originals_) text = replace_all(text, name, original);
  return text;
}

void Sandboxes::announce(const Resource& original, const std::string& name) {
  if (!originals_.emplace(name, original.name).second) return;
  const std::string line = fmt::format(
      "Changes to {0} go to a sandbox, and the original stays as it is. A person reviews them "
      "with `agents sandbox diff {1}` and applies them with `agents sandbox commit {1}`.",
      original.name, shell_word(name));
  notes_.add(line);
  if (options_.tell_person) options_.tell_person(line);
}

}  // namespace agents::mcp
