#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/checkpoint/column_format.hpp"
#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// The time zone of a pinned session.
inline constexpr std::string_view kUtc = "+00:00";

// How the rows of a table become lines as in row_text.hpp, and SQL again. For a pinned session.
class RowFormat {
 public:
  // The `omitted` columns are neither read nor written.
  static Result<RowFormat> read(Link& link, const std::string& table,
                                const std::set<std::string>& omitted = {});

  // The same for tables that were just shown, in their order, with few queries.
  static Result<std::vector<RowFormat>> read_all(Link& link,
                                                 std::span<const Definition* const> tables);

  // For stored rows, without a server.
  [[nodiscard]] static RowFormat of(const rows::Table& table, std::string_view create_table);

  // Without rows.
  [[nodiscard]] rows::Table table() const;
  [[nodiscard]] bool has_key() const { return !key_.empty(); }
  [[nodiscard]] const std::vector<std::size_t>& key() const { return key_; }
  [[nodiscard]] const std::vector<ColumnFormat>& columns() const { return columns_; }
  // Null if that column is not stored.
  [[nodiscard]] const ColumnFormat* column(std::string_view name) const;

  Result<void> scan(Link& link, const rows::LineSink& sink) const;

  // The time zone under which the row is to be written.
  [[nodiscard]] std::string_view zone_of(std::string_view line) const;
  // The warnings that writing a row which the table once held can give.
  [[nodiscard]] const std::vector<unsigned>& write_warnings() const { return write_warnings_; }

  // The expressions that give a row's values under its time zone, one for each column. `values` may
  // have some of them already; the others are empty there.
  [[nodiscard]] std::vector<std::string> values_of(std::string_view line,
                                                   std::vector<std::string> values = {}) const;
  // Those to which an UPDATE must give values, to turn the one row into the other.
  [[nodiscard]] std::vector<std::size_t> columns_to_set(std::string_view before,
                                                        std::string_view after) const;

  // "INSERT INTO … VALUES ", "UPDATE … SET " and "DELETE FROM … WHERE ".
  [[nodiscard]] std::string insert_opening() const;
  [[nodiscard]] std::string update_opening() const;
  [[nodiscard]] std::string delete_opening() const;
  // A condition that finds the row in UTC; without a key, its copies too.
  [[nodiscard]] std::string match_of(std::string_view line) const;
  // One that finds it by its key, which is among its values_of().
  [[nodiscard]] std::string key_match(std::span<const std::string> values) const;

 private:
  RowFormat(std::string name, std::string_view create_table, std::span<const ColumnInfo> columns);
  static RowFormat with_key(const Definition& table, std::vector<ColumnInfo> columns,
                            std::span<const IndexInfo> indexes);

  std::string name_;
  std::vector<ColumnFormat> columns_;
  std::vector<std::size_t> key_;
  std::set<std::size_t> stamped_;  // The columns with ON UPDATE.
  std::string zone_;               // ZoneProbe::selection, which gives one more field.
  std::vector<unsigned> write_warnings_;
};

// Streams the rows of a query as stored lines.
Result<void> scan_lines(Link& link, std::string_view query, const rows::LineSink& sink);

}  // namespace agents::engines::mysql
