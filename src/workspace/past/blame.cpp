// The steps that changed one row or one file.

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/engine.hpp"
#include "workspace/past/row_lookup.hpp"
#include "workspace/steps/masking.hpp"

namespace agents {
namespace workspace {
namespace {

// Of a step that changed more rows of the table, the row is looked up instead.
constexpr std::size_t kRowsToSearch = 20'000;

// Goes through the steps whose summaries name the table or the path.
class Blamer {
 public:
  // Fills in what the step did, if anything, from its changes.
  using Finder = std::function<Result<void>(ResourceChanges&, BlameEntry&)>;

  Blamer(const Workspace& workspace, std::string resource, Selection selection,
         const Context& context)
      : workspace_(workspace),
        resource_(std::move(resource)),
        selection_(std::move(selection)),
        context_(context) {}

  Result<Blame> run(const BlameOptions& options, const DiffLimits& limits,
                    const Finder& find) const {
    Blame blame;
    for (StepInfo& step :
         TRY(workspace_.steps({.selector = resource_, .selection = selection_}, context_))) {
      if (blame.entries.size() == options.limit) break;
      BlameEntry entry{std::move(step)};
      const auto found = examine(entry, limits, find);
      TRY(context_.check());
      if (!found) {
        const Error& error = found.error();
        blame.notes.push_back(fmt::format("step {} may have changed it too: {}{}{}", entry.step.id,
                                          error.message, error.cause.empty() ? "" : ": ",
                                          error.cause));
      }
      if (entry.row || entry.file) blame.entries.push_back(std::move(entry));
    }
    return blame;
  }

 private:
  Result<void> examine(BlameEntry& entry, const DiffLimits& limits, const Finder& find) const {
    const StepInfo& step = entry.step;
    if (step.after.empty()) return {};
    ChangeSet changes =
        TRY(workspace_.diff(step.before, step.after, {{resource_}, limits, selection_}, context_));
    return changes.resources.empty() ? Result<void>() : find(changes.resources.front(), entry);
  }

  const Workspace& workspace_;
  std::string resource_;
  Selection selection_;
  const Context& context_;
};

// A table that is gone, or whose server is, still has a history.
Result<void> check_key(const ResourceHandle& resource, RowName& row, const Context& context) {
  const auto described = resource.describe(row.table, context);
  if (!described || described->empty()) return {};
  row.table = described->front().name;
  const std::vector<std::string>& key = described->front().primary_key;
  if (key.empty()) {
    return fail(ErrorCode::kInvalidArgument, quote(row.table) + " has no primary key", {},
                next_step(Action::kSteps, "see the steps that changed the table with",
                          "--table " + shell_word(row.table)));
  }
  if (key.size() == row.key.size()) return {};
  return fail(ErrorCode::kUsage,
              fmt::format("the key of {} has {}", quote(row.table), count_of(key.size(), "column")),
              {}, "give a value for each of: " + join(key, ", "));
}

Result<sql::Dialect> dialect_of(const Workspace& workspace, const Resource& resource) {
  const engines::Engine* engine = engines::engine_of(resource.type, TRY(workspace.types()));
  if (engine != nullptr) return engine->dialect();
  return fail(ErrorCode::kUnsupported, quote(resource.name) + " has no history of rows", {},
              "for a file, give only its path");
}

}  // namespace
}  // namespace workspace

Result<Blame> Workspace::blame_row(std::string_view resource, std::string_view table,
                                   const std::vector<std::string>& key, const BlameOptions& options,
                                   const Context& context) const {
  return without_exceptions([&]() -> Result<Blame> {
    const ResourceHandle handle = TRY(this->resource(resource));
    const sql::Dialect dialect = TRY(workspace::dialect_of(*this, TRY(find_resource(resource))));
    workspace::RowName row{std::string(table), key};
    TRY(workspace::check_key(handle, row, context));
    const auto is_it = [&](const RowChange& change) {
      return std::ranges::equal(change.key, key, {},
                                [](const Cell& cell) { return to_text(cell.value); });
    };
    const auto find = [&](ResourceChanges& changes, BlameEntry& entry) -> Result<void> {
      std::vector<TableChange>& tables = changes.database.tables;
      const auto changed = std::ranges::find(tables, row.table, &TableChange::name);
      if (changed == tables.end()) return {};
      if (const auto found = std::ranges::find_if(changed->rows, is_it);
          found != changed->rows.end()) {
        entry.row = std::move(*found);
      } else if (changed->rows.size() < changed->total()) {
        entry.row = TRY(workspace::look_up_change(handle, dialect, entry.step, row, context));
      }
      return {};
    };
    return workspace::Blamer(*this, handle.name(), {.tables = {row.table}}, context)
        .run(options, {workspace::kRowsToSearch, 0}, find);
  });
}

Result<Blame> Workspace::blame_file(std::string_view resource, std::string_view path,
                                    const BlameOptions& options, const Context& context) const {
  return without_exceptions([&]() -> Result<Blame> {
    const Resource found = TRY(find_resource(resource));
    if (workspace::dialect_of(*this, found)) {
      return fail(ErrorCode::kUsage, quote(found.name) + " is a database", {},
                  "give a table, and then the values of the row's key");
    }
    const std::filesystem::path typed = std::filesystem::path(path).lexically_normal();
    const auto find = [&](ResourceChanges& changes, BlameEntry& entry) -> Result<void> {
      workspace::mask_env_files(changes);
      for (FileChange& file : changes.files) {
        // The selection has placed an absolute path already.
        const bool is_it = typed.is_absolute() ? typed.native().ends_with("/" + file.path)
                                               : typed == file.path || typed == file.path + "/";
        if (is_it || path.empty()) entry.file = std::move(file);
      }
      return {};
    };
    Selection selection;
    if (!path.empty()) selection.paths = {typed};
    return workspace::Blamer(*this, found.name, std::move(selection), context)
        .run(options, {}, find);
  });
}

}  // namespace agents
