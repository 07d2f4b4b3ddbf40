#include "engines/postgres/restore/row_statement.hpp"

#include <fmt/core.h>

#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "rows/long_values.hpp"

namespace agents::engines::postgres {
namespace {

// More than this goes through a temporary table, since the statement is copied several times.
constexpr std::size_t kMaxArgumentBytes = std::size_t{8} << 20U;
constexpr std::size_t kLeastRowBytes = 18;  // A ctid, in hex.
constexpr const char* kAtItsPlace = "WHERE was.ctid = source.fields[1]::tid";
constexpr const char* kWithOnePlan = "SET LOCAL plan_cache_mode = force_generic_plan;";

}  // namespace

void RowStatement::add_deletes(const RowChanges& changes) {
  if (changes.deletes() == 0) return;
  known_rows_ += changes.deletes();
  const auto rows = [&changes](const ArraySink& sink) {
    return changes.for_each_delete(
        [&](auto ctid, auto /*line*/) { return write_array(ctid, {}, {}, sink); });
  };
  parts_.push_back(
      {"DELETE FROM ONLY " + changes.table().sql_name + " was USING", kAtItsPlace, "", rows});
}

void RowStatement::add_updates(RowChanges& changes) {
  const LiveTable& table = changes.table();
  std::vector<std::string> assignments;
  for (const std::size_t index : changes.updated_columns()) {
    const rows::Column& column = table.stored.columns[index];
    assignments.push_back(kDialect.quote(column.name) + " = " +
                          value_at(assignments.size(), column.type));
  }
  if (assignments.empty()) return;
  known_rows_ += changes.updated_rows();
  const auto rows = [&changes](const ArraySink& sink) {
    return changes.for_each_update([&](auto ctid, auto line) {
      return write_array(ctid, line, changes.updated_columns(), sink);
    });
  };
  parts_.push_back(
      {fmt::format("UPDATE ONLY {} was SET {} FROM", table.sql_name, join(assignments, ", ")),
       kAtItsPlace, table.charset(), rows});
}

void RowStatement::add_inserts(RowChanges& changes) {
  if (!changes.has_inserts()) return;
  const LiveTable& table = changes.table();
  std::vector<std::size_t> all;
  std::vector<std::string> values;
  for (const rows::Column& column : table.stored.columns) {
    values.push_back(value_at(all.size(), column.type));
    all.push_back(all.size());
  }
  const auto rows = [&changes, all](const ArraySink& sink) {
    return changes.for_each_insert(
        [&](auto ctid, auto line) { return write_array(ctid, line, all, sink); });
  };
  parts_.push_back({fmt::format("INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM",
                                table.sql_name, table.column_list(), join(values, ", ")),
                    "", table.charset(), rows});
}

void RowStatement::add_assignments(const RowChanges& changes, const std::string& assignments) {
  const auto rows = [&changes](const ArraySink& sink) {
    std::uint64_t number = 0;
    return changes.for_each_delete([&](auto ctid, auto /*line*/) {
      return write_array(ctid, std::to_string(++number), {0}, sink);
    });
  };
  parts_.push_back(
      {fmt::format("UPDATE ONLY {} was SET {} FROM", changes.table().sql_name, assignments),
       kAtItsPlace, "", rows});
}

// Planning it locks each index of its tables, but running it does not. So it is planned aside.
Result<void> RowStatement::run(Link& link) {
  if (parts_.empty()) return {};
  const auto arguments = as_arguments();
  if (!arguments) TRY(copy_to_temporary_table(link));
  const auto execute = [&](const std::vector<std::string>& values) {
    return "EXECUTE agents_rows" + (arguments ? " ('{" + join(values, "}', '{") + "}')" : "");
  };
  TRY(link.attempt("PREPARE agents_rows AS " + text(link, arguments.has_value())));
  auto done = aside(link, [&] {
    return link.run(fmt::format("{} SET LOCAL enable_seqscan = off; EXPLAIN {}", kWithOnePlan,
                                execute(std::vector<std::string>(parts_.size()))));
  });
  if (done) {
    done = link.attempt(kWithOnePlan + execute(arguments.value_or(std::vector<std::string>())) +
                        "; SET LOCAL plan_cache_mode = auto");
  }
  link.clean_up("DEALLOCATE agents_rows");
  if (!arguments) link.clean_up("DROP TABLE pg_temp.agents_rows");
  return done;
}

// For each part, its rows in hex with commas between. Nothing if they are too many.
std::optional<std::vector<std::string>> RowStatement::as_arguments() const {
  if (known_rows_ > kMaxArgumentBytes / kLeastRowBytes) return std::nullopt;
  std::vector<std::string> arguments;
  std::size_t bytes = 0;
  for (const Part& part : parts_) {
    std::string& list = arguments.emplace_back();
    const auto listed = part.rows([&](std::string_view slice, bool is_last) -> Result<void> {
      bytes += 2 * slice.size();
      if (bytes > kMaxArgumentBytes) return fail(ErrorCode::kUnsupported, "too many");
      list.append(to_hex(slice)).append(is_last ? "," : "");
      return {};
    });
    if (!listed) return std::nullopt;  // Any other failure comes again.
    if (!list.empty()) list.pop_back();
  }
  return arguments;
}

Result<void> RowStatement::copy_to_temporary_table(Link& link) const {
  TRY(link.run("CREATE TEMPORARY TABLE agents_rows (part int, bytes bytea)"));
  TRY(link.copy_in(
      "COPY pg_temp.agents_rows FROM STDIN", [&](const ByteSink& sink) -> Result<void> {
        for (std::size_t i = 0; i < parts_.size(); ++i) {
          const std::string opening = fmt::format("{}\t\\\\x", i);
          bool is_first = true;
          TRY(parts_[i].rows([&](std::string_view slice, bool is_last) {
            const bool opens = std::exchange(is_first, is_last);
            return sink((opens ? opening : "") + to_hex(slice) + (is_last ? "\n" : ""));
          }));
        }
        return {};
      }));
  return {};
}

std::string RowStatement::text(const Link& link, bool has_arguments) const {
  std::vector<std::string> writes;
  std::vector<std::string> counts;  // To count a part's rows runs it to its end.
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    const Part& part = parts_[i];
    const std::string bytes =
        has_arguments
            ? fmt::format("pg_catalog.unnest(${}::text[]) hex, pg_catalog.decode(hex, 'hex') bytes",
                          i + 1)
            : fmt::format("pg_temp.agents_rows WHERE part = {}", i);
    writes.push_back(fmt::format(
        "part{} AS ({} (SELECT pg_catalog.convert_from(bytes, '{}')::text[] FROM {} OFFSET 0) "
        "source (fields) {} RETURNING 1)",
        i, part.statement, part.charset.empty() ? link.reported("client_encoding") : part.charset,
        bytes, part.condition));
    counts.push_back(fmt::format("SELECT pg_catalog.count(*) FROM part{}", i));
  }
  return fmt::format("WITH {} {}", join(writes, ", "), join(counts, " UNION ALL "));
}

Result<void> copy_inserts(Link& link, RowChanges& changes, const LiveTable& table) {
  if (!changes.has_inserts()) return {};
  const std::string columns = table.stored.columns.empty() ? "" : "(" + table.column_list() + ")";
  const auto produce = [&](const ByteSink& sink) {
    std::string row;
    return changes.for_each_insert([&](auto /*ctid*/, auto line) -> Result<void> {
      if (line.size() >= rows::kLongValueBytes) TRY(sink(std::exchange(line, {})));
      return sink(row.assign(line).append("\n"));
    });
  };
  TRY(link.copy_in(
      fmt::format("COPY {} {} FROM STDIN {}", table.sql_name, columns, table.copy_options()),
      produce));
  return {};
}

}  // namespace agents::engines::postgres
