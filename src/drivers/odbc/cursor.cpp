#include "drivers/odbc/cursor.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::drivers::odbc {
namespace {

constexpr std::size_t kPieceBytes = std::size_t{32} << 10U;

enum class Kind { kText, kBoolean, kInteger, kReal, kBytes, kUnknown };

Kind kind_of(SQLSMALLINT type) {
  switch (type) {
    case SQL_BIT: return Kind::kBoolean;
    case SQL_TINYINT:
    case SQL_SMALLINT:
    case SQL_INTEGER:
    case SQL_BIGINT: return Kind::kInteger;
    case SQL_REAL:
    case SQL_FLOAT:
    case SQL_DOUBLE: return Kind::kReal;
    case SQL_BINARY:
    case SQL_VARBINARY:
    case SQL_LONGVARBINARY: return Kind::kBytes;
    default: return Kind::kText;
  }
}

// A driver's own conversion would round, wrap or zero a value that does not fit its column's type.
// So numbers are read as text, and stay text unless they are what the type says.
Value value_of(std::string text, Kind kind) {
  if (kind == Kind::kBytes) return Bytes{std::move(text)};
  if (kind == Kind::kBoolean && (text == "0" || text == "1")) return text == "1";
  if (kind == Kind::kText) return text;
  const std::optional<std::int64_t> integer = parse_integer(text);
  if (integer && std::to_string(*integer) != text && kind != Kind::kReal) return text;
  const bool fits_real = integer && *integer / (std::int64_t{1} << 53U) == 0;
  if (integer && (kind != Kind::kReal || !fits_real)) return *integer;
  double real = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
  if (error != std::errc() || *end != '\0') return text;
  const bool spells_real = kind == Kind::kUnknown && std::isfinite(real) && to_text(real) == text;
  if (kind == Kind::kReal || spells_real) return real;
  return text;
}

class OdbcCursor final : public sql::Cursor {
 public:
  OdbcCursor(Link& link, Handle statement) : link_(link), statement_(std::move(statement)) {}

  Result<void> start(const Start& call) {
    // No data means that an UPDATE or a DELETE found no row.
    if (!TRY(link_.run(statement_, [&] { return call(statement_.get()); }))) return {};
    SQLSMALLINT count = 0;
    TRY(link_.check(api().num_result_cols(statement_.get(), &count), statement_));
    for (SQLUSMALLINT column = 1; column <= count; ++column) TRY(describe(column));
    SQLLEN changed = 0;
    if (count == 0) api().row_count(statement_.get(), &changed);
    affected_rows_ = static_cast<std::uint64_t>(std::max<SQLLEN>(changed, 0));
    return {};
  }

  const ResultColumns& columns() const override { return columns_; }
  std::uint64_t affected_rows() const override { return affected_rows_; }

  Result<bool> next(Row& row) override {
    if (kinds_.empty()) return false;
    if (!TRY(link_.run(statement_, [this] { return api().fetch(statement_.get()); }))) return false;
    row.resize(kinds_.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = TRY(read_cell(static_cast<SQLUSMALLINT>(i + 1), kinds_[i]));
    }
    return true;
  }

 private:
  std::string attribute(SQLUSMALLINT column, SQLUSMALLINT what) const {
    std::array<char, 1024> text{};
    SQLSMALLINT length = 0;
    api().col_attribute(statement_.get(), column, what, text.data(), text.size() - 1, &length,
                        nullptr);
    return text.data();
  }

  Result<void> describe(SQLUSMALLINT column) {
    std::array<SQLCHAR, 1024> name{};
    SQLSMALLINT type = 0;
    SQLSMALLINT length = 0;
    TRY(link_.check(api().describe_col(statement_.get(), column, name.data(), name.size() - 1,
                                       &length, &type, nullptr, nullptr, nullptr),
                    statement_));
    const bool is_unknown =
        link_.profile().untyped_expressions && attribute(column, SQL_DESC_BASE_TABLE_NAME).empty();
    kinds_.push_back(is_unknown ? Kind::kUnknown : kind_of(type));
    columns_.names.emplace_back(reinterpret_cast<const char*>(name.data()));
    columns_.types.push_back(is_unknown ? "" : attribute(column, SQL_DESC_TYPE_NAME));
    return {};
  }

  Result<Value> read_cell(SQLUSMALLINT column, Kind kind) {
    const SQLSMALLINT target = kind == Kind::kBytes ? SQL_C_BINARY : SQL_C_CHAR;
    const std::size_t room = piece_.size() - (kind == Kind::kBytes ? 0 : 1);  // Text ends in NUL.
    std::string data;
    for (bool more = true; more;) {
      SQLLEN left = 0;
      const SQLRETURN status = api().get_data(statement_.get(), column, target, piece_.data(),
                                              static_cast<SQLLEN>(piece_.size()), &left);
      if (status == SQL_NO_DATA) break;
      TRY(link_.check(status, statement_));
      if (left == SQL_NULL_DATA) return Null();
      more = left == SQL_NO_TOTAL || std::cmp_greater(left, room);
      data.append(piece_, 0, more ? room : static_cast<std::size_t>(left));
    }
    return value_of(std::move(data), kind);
  }

  Link& link_;
  Handle statement_;
  ResultColumns columns_;
  std::vector<Kind> kinds_;
  std::uint64_t affected_rows_ = 0;
  std::string piece_ = std::string(kPieceBytes, '\0');
};

}  // namespace

Result<std::unique_ptr<sql::Cursor>> open_cursor(Link& link, const Start& start) {
  auto cursor = std::make_unique<OdbcCursor>(link, TRY(link.new_statement()));
  TRY(cursor->start(start));
  return cursor;
}

Result<sql::Records> read_catalog(Link& link, std::size_t width, const Start& start) {
  const std::unique_ptr<sql::Cursor> cursor = TRY(open_cursor(link, start));
  sql::Records records;
  for (Row row; TRY(cursor->next(row));) {
    records.push_back(sql::to_record(row));
    records.back().resize(std::max(width, row.size()));
  }
  return records;
}

}  // namespace agents::drivers::odbc
