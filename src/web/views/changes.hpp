#pragma once

#include <functional>
#include <string>

#include "web/site.hpp"

// Changes as the review page shows them, in pages and with links. The URL's `resource` with a
// `table`, a `path` or both narrows them to that, and its `page` then counts that table's rows.
// Otherwise it counts files.
namespace agents::web {

inline constexpr std::size_t kRowsInABlock = 1000;  // Of each table, as one comparison keeps.

using Comparison = std::function<Result<StepChanges>(const DiffLimits&)>;

// Changes that hold the rows of the visit's page. `key` names a comparison whose result stays the
// same, so that other pages can come from it: a step's id, for one. Otherwise it is empty.
Result<Memo<StepChanges>::Shared> changes_for_page(const Visit& visit, const std::string& key,
                                                   const Comparison& compare);
// Lets the page of a step with very many rows open at once. They hold the first block.
void keep_if_large(const Visit& visit, StepChanges changes);

// What the changes lead on to.
struct ChangeLinks {
  bool past = false;  // The histories of rows and files, and the tables as they were.
  std::string step;   // The one whose tables and files can be reverted.
  std::string before;
  std::string after;  // Empty for the present.
};

// `changes` come from changes_for_page().
[[nodiscard]] Html render_changes(const Visit& visit, const ChangeSet& changes,
                                  const ChangeLinks& links);
// The start of any changes, without links, whatever the URL says.
[[nodiscard]] Html render_outline(const Visit& visit, const ChangeSet& changes);

// A row's history. Nothing if it has no key.
[[nodiscard]] Html history_link(const Visit& visit, const std::string& resource,
                                const std::string& table, const std::vector<Cell>& key);

}  // namespace agents::web
