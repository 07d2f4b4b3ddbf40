#include "project/file/project_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/byte_size.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/pasted_text.hpp"
#include "base/redaction.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "project/file/inside.hpp"
#include "project/file/keys.hpp"
#include "project/file/resource_entry.hpp"
#include "workspace/names.hpp"

namespace agents::project {
namespace {

constexpr std::size_t kMostResources = 200;

// RESOURCE:PATTERN, or a resource as a whole.
Result<void> read_protected(const Yaml& item, std::vector<ResourceEntry>& resources) {
  const std::size_t colon = item.text.find(':');
  const std::string name = item.text.substr(0, colon);
  const auto target = std::ranges::find(resources, name, &ResourceEntry::name);
  if (target == resources.end()) {
    std::vector<std::string> names;
    std::ranges::transform(resources, std::back_inserter(names), &ResourceEntry::name);
    return invalid_at(
        item, "'protect' names no resource " + quote_masked(name),
        did_you_mean(name, names,
                     "write RESOURCE:TABLE or RESOURCE:PATH, with one of: " + join(names, ", ")));
  }
  const std::string pattern(colon == std::string::npos ? "*" : trim(item.text.substr(colon + 1)));
  if (pattern.empty()) {
    return invalid_at(item, "nothing follows the colon",
                      "add a table or a path, or remove the colon");
  }
  target->guard.protect.push_back(pattern);
  return {};
}

Result<void> read_guard(const Yaml& node, std::vector<ResourceEntry>& resources) {
  TRY(check_keys(node, {"max-rows-lost", "protect", "action"}));
  Guard guard;
  if (const Yaml& limit = node["max-rows-lost"]; !limit.is(Yaml::Kind::kNull)) {
    const std::optional<std::int64_t> rows = parse_integer(limit.text);
    if (!rows || *rows < 0) {
      return invalid_at(limit, "'max-rows-lost' takes a whole number from 0",
                        "write only digits, such as 1000");
    }
    guard.max_rows_lost = static_cast<std::uint64_t>(*rows);
  }
  const std::string action = TRY(text_of(node["action"]));
  if (!action.empty() && action != "tell" && action != "revert") {
    return invalid_at(node["action"], "unknown action " + quote(action),
                      did_you_mean(action, {"tell", "revert"}, "write tell or revert"));
  }
  if (action == "revert") guard.response = Guard::Response::kRevert;
  for (ResourceEntry& entry : resources) entry.guard = guard;
  for (const Yaml& item : TRY(items_of(node["protect"]))) TRY(read_protected(item, resources));
  return {};
}

Result<std::uint64_t> read_keep(const Yaml& node) {
  TRY(check_keys(node, {"max-size"}));
  const Yaml& limit = node["max-size"];
  if (limit.is(Yaml::Kind::kNull)) return ProjectRecord::kDefaultMaxSize;
  const std::optional<std::uint64_t> size = parse_size(limit.text);
  // A bare number is more likely to lack its unit than to mean bytes.
  if (size && *size > 0 && !is_digit(limit.text.back())) {
    return std::min<std::uint64_t>(*size, INT64_MAX);
  }
  return invalid_at(limit, "'max-size' is no size",
                    "write a whole number above 0 and kB, MB, GB or TB, such as 10GB");
}

Result<ProjectFile> read_project(const Yaml& root, const TypeRegistryMap& types) {
  TRY(check_keys(root, {"name", "resources", "guard", "keep"}));
  ProjectFile file{.name = TRY(text_of(root["name"]))};
  if (const auto valid = check_project_name(file.name); !valid && !file.name.empty()) {
    return invalid_at(root["name"], valid.error().message, valid.error().hint);
  }
  const Yaml& resources = root["resources"];
  TRY(check_keys(resources, {}));
  if (resources.items.empty()) {
    return invalid_at(resources, "it has no resources",
                      "list them, indented, under `resources:`, or delete the file for a new one");
  }
  if (resources.items.size() > kMostResources) {
    return invalid_at(resources, fmt::format("it has more than {} resources", kMostResources),
                      "make it several projects");
  }
  for (const Yaml& item : resources.items) {
    file.resources.push_back(TRY(read_resource_entry(item, types)));
  }
  TRY(read_guard(root["guard"], file.resources));
  file.max_size = TRY(read_keep(root["keep"]));
  return file;
}

}  // namespace

std::optional<fs::path> described_root(const std::vector<fs::path>& folders) {
  for (fs::path folder : folders) {
    for (; folder.has_relative_path(); folder = folder.parent_path()) {
      std::error_code absent;
      if (!fs::is_regular_file(folder / kProjectFile, absent)) continue;
      const std::string text = read_small_file(folder / kProjectFile).value_or("");
      if (contains(text, "resources:")) return folder;
    }
  }
  return std::nullopt;
}

Result<std::optional<std::string>> read_project_file(const fs::path& root) {
  if (!TRY(examine(root / kProjectFile))) return std::nullopt;
  return TRY(read_inside(root, kProjectFile));
}

Result<ProjectFile> parse_project_file(std::string_view bytes, const TypeRegistryMap& types) {
  const std::string text = TRY(plain_text(kProjectFile, bytes));
  auto file = read_project(TRY(parse_yaml(kProjectFile, text)), types);
  if (const auto advice = file ? std::nullopt : advice_on_pasting(text)) {
    advise_also(file.error(), *advice);
  }
  return file;
}

Result<void> check_project_name(std::string_view name) {
  if (name != "local" && workspace::check_new_name(std::string(name) + "/src")) return {};
  return fail(ErrorCode::kUsage, quote_masked(name) + " is not a valid name for a project", {},
              "use letters, digits, '_', '-' and '.'; 'local' and 'sandbox' are taken");
}

}  // namespace agents::project
