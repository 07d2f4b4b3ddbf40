#include "workspace/guards/losses.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "rows/dropped_column.hpp"
#include "workspace/checkpoints/narrowing.hpp"

namespace agents::workspace {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kMostNames = 4;
constexpr std::size_t kMaxNameWidth = 80;
constexpr std::string_view kBranchPrefix = "refs/heads/";

// "a, b and c", or "a, b, c and 9 more".
std::string listed(Words items) {
  if (items.size() > kMostNames) {
    const std::size_t more = items.size() - (kMostNames - 1);
    items.resize(kMostNames);
    items.back() = with_commas(more) + " more";
  }
  if (items.size() < 2) return join(items, "");
  const std::string last = std::move(items.back());
  items.pop_back();
  return join(items, ", ") + " and " + last;
}

// "500 rows of users and 12 of tags", the most first.
std::string rows_of(const std::map<std::string, std::uint64_t>& counts, bool says_rows) {
  std::vector<std::pair<std::string, std::uint64_t>> tables(counts.begin(), counts.end());
  std::ranges::stable_sort(tables, std::greater(), [](const auto& each) { return each.second; });
  if (tables.size() > kMostNames) {
    auto& rest = tables[kMostNames - 1];
    for (std::size_t i = kMostNames; i < tables.size(); ++i) rest.second += tables[i].second;
    rest.first = count_of(tables.size() - (kMostNames - 1), "more table");
    tables.resize(kMostNames);
  }
  Words items;
  for (const auto& [table, rows] : tables) {
    const bool is_first = items.empty() && says_rows;
    items.push_back((is_first ? count_of(rows, "row") : with_commas(rows)) + " of " + table);
  }
  return listed(std::move(items));
}

bool is_renamed(const ObjectChange& object) {
  return std::ranges::any_of(
      object.details, [](const std::string& line) { return line.starts_with("renamed to "); });
}

std::string with_its(std::string thing, std::uint64_t count, std::string_view noun) {
  return count == 0 ? std::move(thing) : fmt::format("{} ({})", thing, count_of(count, noun));
}

}  // namespace

std::uint64_t Losses::add(const ResourceChanges& changes, const std::set<std::string>& cascaded) {
  if (changes.before == Condition::kPresent && changes.after != Condition::kPresent) {
    resources_.push_back((changes.after == Condition::kAbsent ? "removed " : "damaged ") +
                         changes.resource);
  }
  std::uint64_t rows = add(changes.database, {}, cascaded);
  for (const FileChange& file : changes.files) rows += add(file.database, file.path, {});
  add_files(changes);
  return rows;
}

std::uint64_t Losses::add(const DatabaseChanges& changes, const std::string& file,
                          const std::set<std::string>& cascaded) {
  const auto named = [&](const std::string& name) {
    return file.empty() ? brief(name) : brief(name) + " in " + brief(file);
  };
  std::set<std::string> gone;
  for (const ObjectChange& object : changes.objects) {
    if (object.kind == ChangeKind::kRemoved && table_of(object) == object.name) {
      gone.insert(object.name);
    }
  }
  Counts rows;
  for (const TableChange& table : changes.tables) {
    rows[table.name] = table.deleted + table.updated;
    if (gone.contains(table.name)) continue;
    Counts& deleted = cascaded.contains(table.name) ? cascaded_ : deleted_;
    if (table.deleted > 0) deleted[named(table.name)] += table.deleted;
    if (table.updated > 0) overwritten_[named(table.name)] += table.updated;
  }
  for (const ObjectChange& object : changes.objects) {
    std::uint64_t& lost = rows[object.name];
    if (object.kind == ChangeKind::kRemoved && !is_renamed(object) &&
        (table_of(object) == object.name || !gone.contains(object.table))) {
      dropped_.push_back(with_its(object.type + " " + named(object.name), lost, "row"));
    }
    for (const rows::DroppedColumn& column : rows::dropped_columns_in(object.details)) {
      dropped_.push_back(
          with_its("column " + named(object.name + "." + column.name), column.values, "value"));
      lost = std::max(lost, column.values);
    }
  }
  std::uint64_t total = 0;
  for (const auto& [table, lost] : rows) total += lost;
  return total;
}

void Losses::add_files(const ResourceChanges& changes) {
  // A file that has a new one of its size beside it was most likely moved.
  std::multiset<std::uint64_t> new_sizes;
  for (const FileChange& file : changes.files) {
    if (!file.before && file.after && !is_folder(file)) new_sizes.insert(file.after->size);
  }
  for (const FileChange& file : changes.files) {
    if (!file.before || file.after || is_folder(file)) continue;
    if (new_sizes.extract(file.before->size).empty()) files_.push_back(brief(file.path));
  }
  for (const RepositoryChange& repository : changes.repositories) {
    for (const RefChange& ref : repository.refs) {
      if (!ref.after.empty() || !ref.name.starts_with(kBranchPrefix)) continue;
      branches_.push_back(brief(ref.name.substr(kBranchPrefix.size())));
    }
  }
}

std::vector<std::string> Losses::phrases() const {
  Words phrases = resources_;
  if (!dropped_.empty()) {
    Words dropped = dropped_;
    std::ranges::stable_partition(dropped, [](const auto& each) { return each.ends_with(')'); });
    phrases.push_back("dropped " + listed(std::move(dropped)));
  }
  if (!deleted_.empty() || !cascaded_.empty()) {
    std::string phrase = "deleted " + rows_of(deleted_.empty() ? cascaded_ : deleted_, true);
    if (!deleted_.empty() && !cascaded_.empty()) {
      phrase += " and, by cascade, " + rows_of(cascaded_, false);
    }
    phrases.push_back(std::move(phrase));
  }
  if (!overwritten_.empty()) phrases.push_back("overwrote " + rows_of(overwritten_, true));
  if (!files_.empty()) {
    phrases.push_back(
        fmt::format("deleted {}: {}", count_of(files_.size(), "file"), listed(files_)));
  }
  if (!branches_.empty()) {
    phrases.push_back((branches_.size() == 1 ? "deleted the branch " : "deleted the branches ") +
                      listed(branches_));
  }
  return phrases;
}

std::string brief(std::string_view name) {
  return shorten(printable(name), kMaxNameWidth);
}

}  // namespace agents::workspace
