#include "workspace/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "workspace/steps/history.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kShortestPrefix = 6;
constexpr std::size_t kLongestNamePart = 100;

bool is_name_part(std::string_view part) {
  const auto is_letter = [](char c) {
    return is_alphanumeric(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80;
  };
  return !part.empty() && part.size() <= kLongestNamePart && is_letter(part.front()) &&
         printable(part) == part &&
         std::ranges::all_of(part, [&](char c) { return is_letter(c) || c == '-' || c == '.'; });
}

Failure no_such(const UnitOfWork& unit, std::string_view what, std::string_view word) {
  std::string_view meant = word;
  std::vector<std::string> candidates;
  for (const ResourceRecord& record : unit.resources()) {
    const std::vector<std::string_view> parts = split(record.name, '/');
    if (parts.back() == word) meant = record.name;  // It is in another namespace.
    candidates.push_back(record.name);
    if (what != "resource") candidates.emplace_back(parts.front());
    if (parts.front() == "local") candidates.emplace_back(parts.back());
  }
  return fail(ErrorCode::kNotFound, fmt::format("there is no {} {}", what, quote_masked(word)), {},
              respell(meant, candidates, see(Action::kListResources)));
}

bool selects(std::string_view selector, std::string_view name, bool as_namespace) {
  if (!as_namespace) return name == full_name(selector);
  if (selector.ends_with('/')) selector.remove_suffix(1);
  return split(name, '/').front() == selector;
}

}  // namespace

std::string full_name(std::string_view name) {
  return (!contains(name, '/') ? "local/" : "") + std::string(name);
}

std::string sandbox_name(std::string_view name) {
  return std::string(!contains(name, '/') ? kSandboxNamespace : "").append(name);
}

Result<void> check_new_sandbox_name(const UnitOfWork& unit, std::string_view name) {
  if (!name.starts_with(kSandboxNamespace) ||
      !is_name_part(name.substr(kSandboxNamespace.size()))) {
    return fail(ErrorCode::kUsage, quote_masked(name) + " is not a valid name for a sandbox", {},
                "use NAME or sandbox/NAME, of letters, digits, '_', '-' and '.'");
  }
  if (resource_named(unit, name) == nullptr) return {};
  return fail(ErrorCode::kAlreadyExists, quote(name) + " already exists", {},
              "choose another name" +
                  on_command_line("or run: agents sandbox discard " + std::string(name)));
}

Result<void> check_new_name(std::string_view name) {
  const std::vector<std::string_view> parts = split(name, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_name_part)) {
    return fail(ErrorCode::kUsage, quote_masked(name) + " is not a valid resource name", {},
                "use NAME or NAMESPACE/NAME, of letters, digits, '_', '-' and '.'");
  }
  if (!name.starts_with(kSandboxNamespace)) return {};
  return fail(ErrorCode::kInvalidArgument, "the namespace 'sandbox' is reserved for sandboxes", {},
              "choose another namespace");
}

const ResourceRecord* resource_named(const UnitOfWork& unit, std::string_view name) {
  const auto found = std::ranges::find(unit.resources(), full_name(name), &ResourceRecord::name);
  return found == unit.resources().end() ? nullptr : &*found;
}

const ResourceRecord* resource_with_id(const UnitOfWork& unit, std::string_view id) {
  const auto found = std::ranges::find(unit.resources(), id, &ResourceRecord::id);
  return found == unit.resources().end() ? nullptr : &*found;
}

Result<const ResourceRecord*> find_resource(const UnitOfWork& unit, std::string_view name) {
  if (const ResourceRecord* record = resource_named(unit, name)) return record;
  return no_such(unit, "resource", name);
}

Result<const ResourceRecord*> find_sandbox(const UnitOfWork& unit, std::string_view name) {
  const ResourceRecord* record = resource_named(unit, sandbox_name(name));
  if (record != nullptr && record->is_clone()) return record;
  std::vector<std::string> candidates;
  std::string meant = sandbox_name(name);
  for (const ResourceRecord& each : unit.resources()) {
    if (each.is_clone()) candidates.push_back(each.name);
    if (each.sandbox_of == full_name(name)) meant = each.name;
  }
  return fail(ErrorCode::kNotFound, "there is no sandbox " + quote_masked(name), {},
              respell(meant, candidates, on_command_line("see: agents sandbox list")));
}

Result<Records> select(const UnitOfWork& unit, const std::vector<std::string>& selectors) {
  if (selectors.empty()) {
    return fail(ErrorCode::kUsage, "nothing was selected", {}, "name a resource or a namespace");
  }
  Records selected;
  for (const std::string& selector : selectors) {
    const std::size_t before = selected.size();
    for (const ResourceRecord& record : unit.resources()) {
      if (selects(selector, record.name, true)) selected.push_back(&record);
    }
    if (selected.size() > before) continue;
    selected.push_back(resource_named(unit, selector));
    if (selected.back() == nullptr) return no_such(unit, "resource or namespace", selector);
  }
  std::ranges::sort(selected, {}, &ResourceRecord::name);
  selected.erase(std::ranges::unique(selected).begin(), selected.end());
  return selected;
}

bool is_selected_by(std::string_view selector, std::string_view name) {
  return selects(selector, name, false) || selects(selector, name, true);
}

bool could_be_id(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789abcdef") == std::string::npos;
}

Result<catalog::Checkpoint> find_checkpoint(const UnitOfWork& unit, std::string_view id_or_prefix) {
  const std::string word = to_lower(id_or_prefix);
  auto found = could_be_id(word) ? TRY(unit.checkpoints(word)) : std::vector<catalog::Checkpoint>();
  if (could_be_id(word) && word.size() >= kShortestStepPrefix) {
    std::ranges::move(TRY(states_named(unit, word)), std::back_inserter(found));
  }
  if (found.empty()) {
    return fail(ErrorCode::kNotFound, "there is no checkpoint " + quote_masked(id_or_prefix), {},
                next_step(Action::kLog, "see the ids with"));
  }
  if (found.size() == 1 && word.size() >= kShortestPrefix) {
    if (found.front().anchors.empty()) TRY(unit.catalog().check(found.front()));
    return std::move(found.front());
  }
  return fail(ErrorCode::kAmbiguous, quote(id_or_prefix) + " is too short to name one checkpoint",
              found.size() > 1
                  ? fmt::format("{} and {} both start with it", found[0].id, found[1].id)
                  : "a prefix needs six characters",
              "give more of the id");
}

Result<std::vector<catalog::Member>> select_members(const UnitOfWork& unit,
                                                    const catalog::Checkpoint& checkpoint,
                                                    const std::vector<std::string>& names,
                                                    bool by_old_name) {
  const auto is_selected = [&](const catalog::Member& member, std::string_view name) {
    return (by_old_name || resource_with_id(unit, member.resource_id) != nullptr) &&
           is_selected_by(name, member.name);
  };
  std::vector<std::string> all_names;
  std::vector<catalog::Member> members;
  for (const catalog::Member& member : checkpoint.members) {
    const bool removed =
        checkpoint.origin.empty() && resource_with_id(unit, member.resource_id) == nullptr;
    all_names.push_back(member.name + (removed ? " (since removed)" : ""));
    if (names.empty() || std::ranges::any_of(names, std::bind_front(is_selected, member))) {
      members.push_back(member);
    }
  }
  for (const std::string& name : names) {
    if (std::ranges::any_of(members,
                            [&](const auto& member) { return is_selected(member, name); })) {
      continue;
    }
    return fail(ErrorCode::kNotFound,
                fmt::format("checkpoint {} does not hold '{}'", checkpoint.id, name),
                "it holds " + join(all_names, ", "), see(Action::kLog, shell_word(name)));
  }
  return members;
}

}  // namespace agents::workspace
