#include "tree/merge/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "tree/compare/equivalence.hpp"
#include "tree/content.hpp"

namespace agents::tree {
namespace {

std::optional<Value> summary_of(const Entry* entry) {
  if (entry == nullptr) return std::nullopt;
  if (!entry->is_captured()) return std::string("not captured");
  if (entry->kind == Entry::Kind::kSymlink) return "a link to " + escape_invalid_utf8(entry->text);
  if (is_folder(entry)) return fmt::format("a folder, mode {:o}", entry->permissions.mode);
  return fmt::format("a {} of {}, mode {:o}",
                     entry->kind == Entry::Kind::kDatabase ? "database" : "file",
                     human_size(entry->size), entry->permissions.mode);
}

}  // namespace

const Entry& Sides::any() const {
  if (theirs != nullptr) return *theirs;
  return base != nullptr ? *base : *ours;
}

std::string Sides::name() const {
  return path.empty() && !is_folder(&any()) ? any().name : path;
}

std::string Sides::what_happened() const {
  if (ours == nullptr) return "it has been removed since";
  return base == nullptr ? "it has been created since" : "it has changed since";
}

Conflict Sides::conflict(std::string reason) const {
  return {.kind = Conflict::Kind::kFile,
          .object = name().empty() ? "." : name(),
          .base = summary_of(base),
          .ours = summary_of(ours),
          .theirs = summary_of(theirs),
          .reason = std::move(reason)};
}

bool MergeRun::takes(const Sides& sides) const {
  return choice.takes_file(sides.name(), is_folder(sides.base) || is_folder(sides.theirs));
}

bool MergeRun::takes_any(const Difference& change) const {
  return std::ranges::any_of(flatten(change), [&](const Difference* each) {
    return !each->only_leads_on() && takes(Sides::of(*each, nullptr));
  });
}

Outcome MergeRun::settle(const Sides& sides, std::string reason) const {
  return copy_of(merge.settle(sides.conflict(std::move(reason))) ? sides.theirs : sides.ours);
}

Result<bool> MergeRun::same_data(const std::string& path, const Entry* one,
                                 const Entry* other) const {
  if (one == nullptr || other == nullptr) return one == other;
  if (TRY(have_same_bytes(*one, *other, job))) return true;
  if (is_folder(one)) return false;
  Difference pair{.path = path};
  pair.before = std::make_unique<Entry>(*one);
  pair.after = std::make_unique<Entry>(*other);
  pair.after->permissions = one->permissions;
  pair.after->attributes.reset();
  pair.after->holes.reset();
  return equivalent(pair, job);
}

Result<bool> MergeRun::same_substance(const std::string& path, const Entry* one,
                                      const Entry* other) const {
  if (one != nullptr && other != nullptr && one->permissions.mode != other->permissions.mode) {
    return false;
  }
  return same_data(path, one, other);
}

bool is_staged_name(std::string_view name) {
  static const std::size_t kEnding = temporary_name().rfind('.');
  return name.starts_with(".agents-") && name.find(".tmp") == kEnding;
}

}  // namespace agents::tree
