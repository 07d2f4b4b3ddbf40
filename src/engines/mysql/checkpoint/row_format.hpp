#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/checkpoint/column_format.hpp"

namespace agents::engines::mysql {

// The time zone of a pinned session.
inline constexpr std::string_view kUtc = "+00:00";

// How the rows of a table become lines as in row_text.hpp, and SQL again. For a pinned session.
class RowFormat {
 public:
  static Result<RowFormat> read(Link& link, const std::string& table);

  // Without rows.
  [[nodiscard]] rows::Table table() const;
  [[nodiscard]] bool has_key() const { return !key_.empty(); }
  // Null if that column is not stored.
  [[nodiscard]] const ColumnFormat* column(std::string_view name) const;

  Result<void> scan(Link& link, const rows::LineSink& sink) const;

  // The time zone under which the row is to be written.
  [[nodiscard]] std::string_view zone_of(std::string_view line) const;
  // The warnings that writing a row which the table once held can give.
  [[nodiscard]] const std::vector<unsigned>& write_warnings() const { return write_warnings_; }

  // May send a value ahead, and give the expression that stands for it. Otherwise it gives nothing.
  using SendAhead = std::function<std::string(const ColumnFormat&, std::string_view value)>;

  // "INSERT INTO … VALUES ", and what follows that for one row.
  [[nodiscard]] std::string insert_opening() const;
  void append_values(std::string& sql, std::string_view line, const SendAhead& ahead = {}) const;
  // "DELETE FROM … WHERE ", and a condition that finds the row; without a key, its copies too.
  [[nodiscard]] std::string delete_opening() const;
  void append_match(std::string& sql, std::string_view line) const;

 private:
  std::string name_;
  std::vector<ColumnFormat> columns_;
  std::vector<std::size_t> key_;
  std::string zone_;  // ZoneProbe::selection, which gives one more field.
  std::vector<unsigned> write_warnings_;
};

// Streams the rows of a query as stored lines.
Result<void> scan_lines(Link& link, std::string_view query, const rows::LineSink& sink);

}  // namespace agents::engines::mysql
