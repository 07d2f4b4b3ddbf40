#include "workspace/guards/judge.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/patterns.hpp"
#include "base/text.hpp"
#include "tree/filter.hpp"
#include "workspace/checkpoints/narrowing.hpp"
#include "workspace/names.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kMostTablesToLookAt = 12;

// A counter moves even with an insert that fails.
bool changes_table(const DatabaseChanges& changes, const std::string& pattern) {
  const auto is_named = [&](const std::string& table) {
    return glob_matches(to_lower(pattern), to_lower(table)) ||
           (!contains(table, '.') && glob_matches(pattern, "public." + table));
  };
  return std::ranges::any_of(changes.tables, is_named, &TableChange::name) ||
         std::ranges::any_of(changes.objects, [&](const ObjectChange& object) {
           return object.type != "sequence" && is_named(table_of(object));
         });
}

// The pattern is as in --exclude, and covers what is below a folder.
bool changes_path(const ResourceChanges& changes, const std::string& pattern) {
  const tree::Filter filter(Scope{.excludes = {{pattern}}});
  return std::ranges::any_of(changes.files,
                             [&](const FileChange& file) {
                               return filter.leaves_out_at_or_above(file.path, is_folder(file)) ||
                                      changes_table(file.database, pattern);
                             }) ||
         std::ranges::any_of(changes.repositories, [&](const RepositoryChange& repository) {
           return filter.leaves_out_at_or_above(repository.path, true);
         });
}

}  // namespace

bool Judge::add(const catalog::Member& member, ResourceChanges changes) {
  Narrowing(unit_, member, {}).apply(changes);
  std::erase_if(changes.repositories, [](const RepositoryChange& each) { return each.index_only; });
  const ResourceRecord* record = resource_with_id(unit_, member.resource_id);
  if (changes.empty() || record == nullptr) return false;
  changes.resource = record->name;
  const std::uint64_t rows = losses_.add(changes, cascaded_in(*record, changes.database));

  const Guard& guard = record->guard;
  const bool reverts = guard.response == Guard::Response::kRevert;
  const auto breach = [&](std::string words) {
    breaches_.insert(std::move(words));
    breach_reverts_ = breach_reverts_ || reverts;
  };
  if (!guard.empty() && changes.before == Condition::kPresent &&
      changes.after != Condition::kPresent) {
    breach("all of " + record->name + " is lost");
  }
  for (const std::string& pattern : guard.protect) {
    if (changes_table(changes.database, pattern) || changes_path(changes, pattern)) {
      breach(brief(pattern) + " is protected");
    }
  }
  if (guard.max_rows_lost && rows > 0) {
    rows_lost_ += rows;
    limit_ = std::min(*guard.max_rows_lost, limit_.value_or(UINT64_MAX));
    limit_reverts_ = limit_reverts_ || reverts;
  }
  return true;
}

Verdict Judge::verdict() const {
  Verdict verdict{.losses = losses_.phrases(), .breaches = {breaches_.begin(), breaches_.end()}};
  if (is_over_limit()) {
    verdict.breaches.push_back(fmt::format("it loses {}, and max-rows-lost is {}",
                                           count_of(rows_lost_, "row"),
                                           with_commas(limit_.value_or(0))));
  }
  return verdict;
}

bool Judge::wants_revert() const {
  return breach_reverts_ || (limit_reverts_ && is_over_limit());
}

// It only makes the words more telling, so a failure is none.
std::set<std::string> Judge::cascaded_in(const ResourceRecord& record,
                                         const DatabaseChanges& changes) {
  std::set<std::string> emptied;
  for (const TableChange& table : changes.tables) {
    if (table.deleted > 0) emptied.insert(table.name);
  }
  if (!may_look_ || emptied.size() < 2 || emptied.size() > kMostTablesToLookAt) return {};
  const auto resource = unit_.bind(record);
  auto* database = resource ? resource->as<Queryable>() : nullptr;
  std::set<std::string> cascaded;
  for (const std::string& table : emptied) {
    const auto described =
        database == nullptr ? std::vector<TableInfo>() : database->describe(table, context_);
    if (!described || described->empty()) continue;
    const auto cascades = [&](const ForeignKeyInfo& key) {
      return equals_ignoring_case(key.on_delete, "CASCADE") && key.referenced_table != table &&
             emptied.contains(key.referenced_table);
    };
    if (std::ranges::any_of(described->front().foreign_keys, cascades)) cascaded.insert(table);
  }
  return cascaded;
}

}  // namespace agents::workspace
