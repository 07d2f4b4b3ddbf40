#include "engines/mysql/client/cursor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/client/library.hpp"
#include "engines/mysql/client/result_shape.hpp"

namespace agents::engines::mysql {
namespace {

using Rows = std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)>;
using Prepared = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;

class TextCursor final : public sql::Cursor {
 public:
  explicit TextCursor(Link& link) : link_(link) {}
  TextCursor(const TextCursor&) = delete;
  TextCursor& operator=(const TextCursor&) = delete;

  ~TextCursor() override {
    if (rows_) link_.abandon([this] { rows_.reset(); });
  }

  Result<void> start(std::string_view statement, bool counts_rows) {
    TRY(link_.send(statement));
    if (api().field_count(link_.handle()) == 0) {
      if (counts_rows) affected_rows_ = link_.affected_rows();
      return link_.finish();
    }
    rows_.reset(api().use_result(link_.handle()));
    if (!rows_) return link_.last_failure();
    shape_ = ResultShape::of(api().fetch_fields(rows_.get()), api().num_fields(rows_.get()));
    return {};
  }

  const ResultColumns& columns() const override { return shape_.columns; }
  std::uint64_t affected_rows() const override { return affected_rows_; }

  Result<bool> next(Row& row) override {
    if (!rows_) return false;
    char* const* fields = api().fetch_row(rows_.get());
    if (fields == nullptr) return end().map([] { return false; });
    // A killed SLEEP() gives a row as if nothing had happened.
    TRY(link_.check_interrupt());
    const unsigned long* lengths = api().fetch_lengths(rows_.get());
    row.assign(shape_.kinds.size(), Null());
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (fields[i] != nullptr) row[i] = rows::to_value(shape_.kinds[i], {fields[i], lengths[i]});
    }
    return true;
  }

 private:
  Result<void> end() {
    rows_.reset();
    return api().error_number(link_.handle()) == 0 ? link_.finish() : link_.last_failure();
  }

  Link& link_;
  Rows rows_{nullptr, api().free_result};
  ResultShape shape_;
  std::uint64_t affected_rows_ = 0;
};

// The library turns every value into text but the floating-point ones, whose digits it would cut.
class BinaryCursor final : public sql::Cursor {
 public:
  BinaryCursor(Link& link, Prepared query) : link_(link), query_(std::move(query)) {}
  BinaryCursor(const BinaryCursor&) = delete;
  BinaryCursor& operator=(const BinaryCursor&) = delete;

  ~BinaryCursor() override {
    link_.abandon([this] { query_.reset(); });
  }

  Result<void> start() {
    if (api().stmt_execute(query_.get()) != 0) return last_failure();
    const MYSQL_FIELD* fields = api().stmt_fetch_fields(query_.get());
    shape_ = ResultShape::of(fields, api().stmt_field_count(query_.get()));
    cells_.resize(shape_.kinds.size());
    for (std::size_t i = 0; i < cells_.size(); ++i) {
      Cell& cell = cells_[i];
      MYSQL_BIND& bind = binds_.emplace_back(
          MYSQL_BIND{.length = &cell.length, .is_null = &cell.null, .buffer_type = fields[i].type});
      if (fields[i].type == MYSQL_TYPE_FLOAT) bind.buffer = &cell.single;
      if (fields[i].type == MYSQL_TYPE_DOUBLE) bind.buffer = &cell.real;
      if (bind.buffer == nullptr) bind.buffer_type = MYSQL_TYPE_STRING;
    }
    if (api().stmt_bind_result(query_.get(), binds_.data()) != 0) return last_failure();
    return {};
  }

  const ResultColumns& columns() const override { return shape_.columns; }
  std::uint64_t affected_rows() const override { return 0; }

  Result<bool> next(Row& row) override {
    const int status = api().stmt_fetch(query_.get());
    if (status == MYSQL_NO_DATA) return false;
    if (status != 0 && status != MYSQL_DATA_TRUNCATED) return last_failure();
    TRY(link_.check_interrupt());
    row.clear();
    for (unsigned i = 0; i < cells_.size(); ++i) row.push_back(TRY(value_at(i)));
    return true;
  }

 private:
  struct Cell {
    unsigned long length = 0;
    my_bool null = 0;
    float single = 0;
    double real = 0;
  };

  Result<Value> value_at(unsigned column) {
    const Cell& cell = cells_[column];
    MYSQL_BIND bind = binds_[column];
    if (cell.null != 0) return Null();
    if (bind.buffer_type == MYSQL_TYPE_DOUBLE) return cell.real;
    // By way of its shortest text, so that 0.1 does not become 0.10000000149011612.
    if (bind.buffer_type == MYSQL_TYPE_FLOAT) {
      return rows::to_value(rows::ValueKind::kReal, fmt::format("{}", cell.single));
    }
    std::string text(cell.length + 1, '\0');
    bind.buffer = text.data();
    bind.buffer_length = text.size();
    if (api().stmt_fetch_column(query_.get(), &bind, column, 0) != 0) return last_failure();
    text.pop_back();
    return rows::to_value(shape_.kinds[column], text);
  }

  Failure last_failure() {
    return link_.failure(api().stmt_errno(query_.get()), api().stmt_error(query_.get()));
  }

  Link& link_;
  Prepared query_;
  ResultShape shape_;
  std::vector<Cell> cells_;
  std::vector<MYSQL_BIND> binds_;
};

bool gives_floats(MYSQL_STMT* query) {
  const std::span fields(api().stmt_fetch_fields(query), api().stmt_field_count(query));
  return api().stmt_param_count(query) == 0 &&
         std::ranges::count(fields, MYSQL_TYPE_FLOAT, &MYSQL_FIELD::type) > 0;
}

}  // namespace

Result<std::unique_ptr<sql::Cursor>> open_cursor(Link& link, std::string_view statement,
                                                 bool counts_rows) {
  auto cursor = std::make_unique<TextCursor>(link);
  TRY(cursor->start(statement, counts_rows));
  return cursor;
}

Result<std::unique_ptr<sql::Cursor>> open_query(Link& link, std::string_view query) {
  TRY(link.make_ready());
  Prepared prepared(api().stmt_init(link.handle()), api().stmt_close);
  if (!prepared) return link.last_failure();
  if (api().stmt_prepare(prepared.get(), query.data(), query.size()) != 0) {
    // Not every query can be prepared, but one that has waited for a lock must not wait again.
    const Failure failure =
        link.failure(api().stmt_errno(prepared.get()), api().stmt_error(prepared.get()));
    if (failure.value().code != ErrorCode::kEngine) return failure;
  } else if (gives_floats(prepared.get())) {
    auto cursor = std::make_unique<BinaryCursor>(link, std::move(prepared));
    TRY(cursor->start());
    return cursor;
  }
  prepared.reset();
  return open_cursor(link, query, false);
}

}  // namespace agents::engines::mysql
