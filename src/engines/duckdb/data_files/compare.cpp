#include "engines/duckdb/data_files/compare.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/duckdb/checkpoint/stored_state.hpp"
#include "engines/duckdb/client/values.hpp"
#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {
namespace {

struct DataColumn {
  std::string name;
  std::string type;
  std::string field;  // What the table calls it, which needs no quotes and hides no rowid.
};
using DataColumns = std::vector<DataColumn>;

// A column that both versions have.
struct SharedColumn {
  std::string name;
  std::string before;  // Expressions of the same type.
  std::string after;
};

// A CSV file's cells stay text, so that 1.50 differs from 1.5.
Result<DataColumns> load_data_file(const Instance& instance, DataFormat format,
                                   const std::string& table, const DataFile& bytes) {
  const fs::path path = instance.folder() / table;
  const File file = TRY(File::open(path, O_WRONLY | O_CREAT | O_EXCL));
  TRY(bytes(std::bind_front(&File::write, &file)));
  const std::string source =
      format == DataFormat::kCsv
          ? fmt::format(
                "read_csv({}, all_varchar = true, header = true, skip = 0, comment = '',"
                " hive_partitioning = false)",
                literal(path.native()))
          : fmt::format("read_parquet({}, hive_partitioning = false)", literal(path.native()));
  DataColumns columns;
  std::vector<std::string> fields;
  for (const Row& row : TRY(instance.all("DESCRIBE FROM " + source))) {
    fields.push_back(fmt::format("c{}", fields.size()));
    columns.push_back({text_in(row.at(0)), text_in(row.at(1)), fields.back()});
  }
  TRY(instance.run(
      fmt::format("CREATE TABLE {} AS FROM {} AS data({})", table, source, join(fields, ", "))));
  return columns;
}

// Of the tables `earlier` and `later`.
class DataComparison {
 public:
  DataComparison(const Instance& instance, DataColumns before, DataColumns after,
                 std::size_t max_rows)
      : instance_(instance),
        before_(std::move(before)),
        after_(std::move(after)),
        max_rows_(max_rows) {}

  Result<DatabaseChanges> run(const std::string& name) {
    DatabaseChanges changes;
    if (std::vector<std::string> details = pair_columns(); !details.empty()) {
      changes.objects.push_back({.type = "table", .name = name, .details = std::move(details)});
    }
    if (shared_.empty()) return fail(ErrorCode::kUnsupported, "they share no column");
    key_ = TRY(find_key());
    rows_.name = name;
    TRY(key_ ? compare_by_key(*key_) : compare_as_multisets());
    if (rows_.total() > 0) changes.tables.push_back(std::move(rows_));
    return changes;
  }

 private:
  std::vector<std::string> pair_columns() {
    std::vector<std::string> details;
    for (const DataColumn& old : before_) {
      const auto now = std::ranges::find(after_, old.name, &DataColumn::name);
      if (now == after_.end()) {
        details.push_back("column " + old.name + " dropped");
        continue;
      }
      const char* cast = old.type == now->type ? "" : "::VARCHAR";
      if (old.type != now->type) {
        details.push_back(fmt::format("column {}: {} → {}", old.name, old.type, now->type));
      }
      shared_.push_back({old.name, "earlier." + old.field + cast, "later." + now->field + cast});
    }
    for (const DataColumn& now : after_) {
      if (std::ranges::count(before_, now.name, &DataColumn::name) > 0) continue;
      details.push_back("column " + now.name + " added");
    }
    return details;
  }

  // A column called "id", or else the first, if it has a different value in every row.
  Result<std::optional<SharedColumn>> find_key() const {
    const auto id =
        std::ranges::find(shared_, "id", [](const auto& each) { return to_lower(each.name); });
    const SharedColumn& column = id == shared_.end() ? shared_.front() : *id;
    const Value repeats = TRY(
        instance_.value(fmt::format("SELECT (SELECT count(*) - count(DISTINCT {}) FROM earlier) +"
                                    " (SELECT count(*) - count(DISTINCT {}) FROM later)",
                                    column.before, column.after)));
    if (integer_in(repeats) > 0) return std::nullopt;
    return column;
  }

  // The count, and as many of the rows as there is room for.
  Result<std::uint64_t> collect(const std::string& query,
                                const std::function<RowChange(const Row&)>& describe) {
    const auto count = static_cast<std::uint64_t>(
        integer_in(TRY(instance_.value("SELECT count(*) FROM (" + query + ")"))));
    const std::uint64_t room = std::min<std::uint64_t>(count, max_rows_ - rows_.rows.size());
    if (room == 0) return count;
    for (const Row& row : TRY(instance_.all(fmt::format("{} LIMIT {}", query, room)))) {
      rows_.rows.push_back(describe(row));
    }
    return count;
  }

  template <class Columns>
  Result<std::uint64_t> collect_whole(const std::string& query, ChangeKind kind,
                                      const Columns& columns) {
    return collect(query, [&](const Row& row) {
      RowChange change{.kind = kind};
      for (std::size_t i = 0; i < columns.size(); ++i) {
        CellChange& cell = change.cells.emplace_back(CellChange{columns[i].name});
        (kind == ChangeKind::kAdded ? cell.after : cell.before) = row[i];
        if (key_ && key_->name == cell.column) change.key.push_back({cell.column, row[i]});
      }
      return change;
    });
  }

  Result<void> compare_by_key(const SharedColumn& key) {
    const std::string on = " ON " + key.before + " = " + key.after;
    rows_.deleted = TRY(collect_whole(
        "SELECT earlier.* FROM earlier ANTI JOIN later" + on + " ORDER BY earlier.rowid",
        ChangeKind::kRemoved, before_));
    std::string cells = key.after;
    std::vector<std::string> differences;
    for (const SharedColumn& column : shared_) {
      differences.push_back(column.before + " IS DISTINCT FROM " + column.after);
      cells += fmt::format(", {}, {}, {}", differences.back(), column.before, column.after);
    }
    const auto describe = [&](const Row& row) {
      RowChange change{.key = {{key.name, row[0]}}};
      for (std::size_t i = 0, at = 1; i < shared_.size(); ++i, at += 3) {
        if (row[at] == Value(true))
          change.cells.push_back({shared_[i].name, row[at + 1], row[at + 2]});
      }
      return change;
    };
    rows_.updated =
        TRY(collect(fmt::format("SELECT {} FROM earlier JOIN later{} WHERE {} ORDER BY later.rowid",
                                cells, on, join(differences, " OR ")),
                    describe));
    rows_.inserted = TRY(
        collect_whole("SELECT later.* FROM later ANTI JOIN earlier" + on + " ORDER BY later.rowid",
                      ChangeKind::kAdded, after_));
    return {};
  }

  Result<void> compare_as_multisets() {
    std::string before = "SELECT ";
    std::string after = before;
    for (const SharedColumn& column : shared_) {
      before += column.before + ", ";
      after += column.after + ", ";
    }
    before += "FROM earlier";
    after += "FROM later";
    rows_.deleted = TRY(collect_whole(before + " EXCEPT ALL " + after + " ORDER BY ALL",
                                      ChangeKind::kRemoved, shared_));
    rows_.inserted = TRY(collect_whole(after + " EXCEPT ALL " + before + " ORDER BY ALL",
                                       ChangeKind::kAdded, shared_));
    return {};
  }

  const Instance& instance_;
  DataColumns before_;
  DataColumns after_;
  std::size_t max_rows_;
  std::vector<SharedColumn> shared_;
  std::optional<SharedColumn> key_;
  TableChange rows_;
};

}  // namespace

Result<DatabaseChanges> compare_data_files(DataFormat format, const std::string& name,
                                           const DataFile& before, const DataFile& after,
                                           std::size_t max_rows, const Context& context) {
  const Instance instance = TRY(open_for_copies({}));
  const std::stop_callback on_stop(context.stop_token(), [&] { instance.link().interrupt(true); });
  DataColumns earlier = TRY(load_data_file(instance, format, "earlier", before));
  DataColumns later = TRY(load_data_file(instance, format, "later", after));
  return DataComparison(instance, std::move(earlier), std::move(later), max_rows).run(name);
}

}  // namespace agents::engines::duckdb
