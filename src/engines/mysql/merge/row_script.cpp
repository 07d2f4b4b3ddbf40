#include "engines/mysql/merge/row_script.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/restore/row_changes.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kScriptStatementBytes = std::size_t{64} << 10U;

// For one of append_string(). The client would change or refuse some bytes, as would an editor.
std::string portable_string(std::string_view introducer, std::string_view escaped) {
  const bool is_unicode = introducer == "_utf8mb4";
  const auto is_awkward = [&](char byte) {
    const auto code = static_cast<unsigned char>(byte);
    return code < ' ' ? !contains("\n\r\t", byte) : code == 0x7f || (code > 0x7f && !is_unicode);
  };
  if (is_utf8(escaped) && std::ranges::none_of(escaped, is_awkward)) {
    const std::string text =
        replace_all(replace_all(replace_all(escaped, "\n", "\\n"), "\r", "\\r"), "\t", "\\t");
    return fmt::format("{}'{}'", is_unicode ? "" : introducer, text);
  }
  std::string bytes;
  for (std::size_t at = 0; at < escaped.size(); ++at)
    bytes += escaped[escaped[at] == '\\' ? ++at : at];
  return fmt::format("{} X'{}'", introducer, to_hex(bytes));
}

std::string portable(std::string_view sql) {
  const Tokens tokens = sql::tokenize(sql, kDialect);
  TextEdit edit(sql);
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    const sql::Token& introducer = tokens[at - 1];
    if (!tokens[at].text.starts_with('\'') || !introducer.text.starts_with('_')) continue;
    edit.replace(sql::text_between(introducer, tokens[at]),
                 portable_string(introducer.text, tokens[at].unquoted()));
  }
  return edit.text();
}

// The table's present text with its added columns, in any order.
std::string widened_text(const KeptTable& table) {
  const TableText now(table.now->text);
  const TableText wanted(table.wanted->text);
  std::string columns;
  for (const TableText::Element& element : wanted.elements()) {
    if (element.is_column() && table.alteration.added_columns.contains(name_in(element.tokens[0])))
      columns.append(element.text).append(", ");
  }
  return with_part_replaced(table.now->text, now.elements().at(0).text.substr(0, 0), columns);
}

class RowScript {
 public:
  RowScript(std::string_view create_table, const rows::Table& rows, const ByteSink& sink)
      : format_(RowFormat::of(rows, create_table)), sink_(sink) {}

  Result<void> remove(std::string_view line) {
    return write(format_.delete_opening() + format_.match_of(line) +
                 (format_.has_key() ? "" : " LIMIT 1"));
  }

  Result<void> update(const RowUpdate& update) {
    const auto& [before, after, line] = update;
    const std::vector<std::string> values = format_.values_of(line);
    std::vector<std::string> assignments;
    for (const std::size_t i : format_.columns_to_set(before, after))
      assignments.push_back(quote_name(format_.columns()[i].stored().name) + " = " + values[i]);
    TRY(enter(format_.zone_of(after)));
    return write(format_.update_opening() + join(assignments, ", ") + " WHERE " +
                 format_.key_match(values));
  }

  Result<void> insert(std::string_view line) {
    if (insertion_.size() + line.size() > kScriptStatementBytes) TRY(flush());
    TRY(enter(format_.zone_of(line)));
    insertion_ += insertion_.empty() ? std::string(trim(format_.insert_opening())) : ",";
    insertion_ += "\n  (" + join(format_.values_of(line), ", ") + ")";
    return {};
  }

  Result<void> finish() {
    return flush().and_then([this] { return enter(kUtc); });
  }

 private:
  Result<void> enter(std::string_view zone) {
    if (zone == zone_) return {};
    TRY(flush());
    zone_ = zone;
    return write("SET time_zone = '" + zone_ + "'");
  }

  Result<void> flush() {
    return insertion_.empty() ? Result<void>() : write(std::exchange(insertion_, {}));
  }

  Result<void> write(std::string_view statement) { return sink_(portable(statement) + ";\n"); }

  RowFormat format_;
  const ByteSink& sink_;
  std::string zone_{kUtc};
  std::string insertion_;
};

}  // namespace

Result<void> write_row_changes(const KeptTable& table, const ByteSink& sink, const Job& job) {
  RowScript script(widened_text(table), table.rows, sink);
  RowChanges changes(table.rows, *table.wanted_rows, job);
  const std::vector<std::size_t> unique = unique_columns(*table.now, table.rows);
  // Where several rows get other unique values, they might want each other's.
  const bool has_rivals = table.events.contains("DELETE") && table.events.contains("INSERT");
  const auto makes_way = [&](const RowUpdate& row) { return has_rivals && differ_in(unique, row); };
  const auto remove = [&](const RowUpdate& row) {
    return makes_way(row) ? script.remove(row.before) : Result<void>();
  };
  const auto update = [&](const RowUpdate& row) {
    return makes_way(row) ? Result<void>() : script.update(row);
  };
  const auto insert = [&](const RowUpdate& row) {
    return makes_way(row) ? script.insert(row.line) : Result<void>();
  };
  TRY(changes.for_each(
      {.deleted = std::bind_front(&RowScript::remove, &script), .updated = remove}));
  TRY(changes.for_each({.updated = update}));
  TRY(changes.for_each(
      {.updated = insert, .inserted = std::bind_front(&RowScript::insert, &script)}));
  return script.finish();
}

Result<void> write_insertions(const Definition& table, const rows::Table& rows,
                              const ByteSink& sink, const Job& job) {
  RowScript script(table.text, rows, sink);
  TRY(rows::read_pieces(rows.pieces, std::bind_front(&RowScript::insert, &script), job));
  return script.finish();
}

}  // namespace agents::engines::mysql
