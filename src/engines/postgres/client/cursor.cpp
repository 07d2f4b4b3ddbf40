#include "engines/postgres/client/cursor.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

using rows::ValueKind;

// The built-in types' ids, which never change.
enum BuiltIn : Oid {
  kBool = 16,
  kBytea = 17,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kOid = 26,
  kFloat4 = 700,
  kFloat8 = 701,
};

class PostgresCursor final : public sql::Cursor {
 public:
  explicit PostgresCursor(Link& link) : link_(link) {}
  PostgresCursor(const PostgresCursor&) = delete;
  PostgresCursor& operator=(const PostgresCursor&) = delete;

  ~PostgresCursor() override {
    // Cancelling a statement that may write would take its changes back.
    while (is_running() && !own_transaction_ && !in_savepoint_)
      reply_ = link_.receive().value_or(nullptr);
    if (is_running()) link_.abandon();
    if (own_transaction_) std::ignore = link_.roll_back();
    if (in_savepoint_) link_.clean_up("ROLLBACK TO query; RELEASE query");
  }

  // After its first query, a transaction can no longer be made writable.
  Result<void> enter_read_only() {
    own_transaction_ = !link_.in_transaction();
    if (own_transaction_) {
      TRY(link_.begin("BEGIN READ ONLY"));
      return link_.run("SELECT 1");
    }
    TRY(link_.run("SAVEPOINT query; SET LOCAL transaction_read_only = on"));
    in_savepoint_ = true;
    return {};
  }

  Result<void> start(const std::string& statement, const TypeNames& types) {
    if (!link_.is_pooled() || !TRY(start_behind_pooler(statement))) {
      TRY(link_.stream(statement));
      TRY(advance());
    }
    for (int i = 0; i < pq().field_count(reply_.get()); ++i) {
      const Oid type = pq().field_type(reply_.get(), i);
      const auto name = types.find(type);
      columns_.names.emplace_back(pq().field_name(reply_.get(), i));
      columns_.types.push_back(name == types.end() ? "record" : name->second);
      kinds_.push_back(kind_of(type));
    }
    return {};
  }

  const ResultColumns& columns() const override { return columns_; }
  std::uint64_t affected_rows() const override { return reply_ ? changed_rows(reply_.get()) : 0; }

  Result<bool> next(Row& row) override {
    if (next_row_ > 0 && is_running()) TRY(advance());
    if (next_row_ >= pq().row_count(reply_.get())) return false;
    row.resize(kinds_.size());
    for (int i = 0; const ValueKind kind : kinds_) {
      read_cell(i, kind, row[static_cast<std::size_t>(i)]);
      ++i;
    }
    ++next_row_;
    return true;
  }

 private:
  bool is_running() const { return pq().result_status(reply_.get()) == PGRES_SINGLE_TUPLE; }

  // A text goes into the string that the last row has left there.
  void read_cell(int column, ValueKind kind, Value& cell) const {
    const std::string_view text = pq().get_value(reply_.get(), next_row_, column);
    auto* last_text = kind == ValueKind::kText ? std::get_if<std::string>(&cell) : nullptr;
    if (text.empty() && pq().get_is_null(reply_.get(), next_row_, column) != 0) {
      cell = Value();
    } else if (last_text != nullptr) {
      last_text->assign(text);
    } else {
      cell = rows::to_value(kind, text);
    }
  }

  // There, the link must know where transactions begin and end. False for an ordinary statement.
  Result<bool> start_behind_pooler(const std::string& statement) {
    switch (sql::transaction_control(statement, kDialect)) {
      case sql::TransactionControl::kBegin: TRY(link_.begin(statement)); return true;
      case sql::TransactionControl::kCommit: TRY(link_.commit(statement)); return true;
      case sql::TransactionControl::kRollback: TRY(link_.roll_back(statement)); return true;
      case sql::TransactionControl::kNone: break;
    }
    if (link_.in_transaction() || !may_need_to_run_alone(statement)) return false;
    reply_ = TRY(link_.run_alone(statement));
    return true;
  }

  Result<void> advance() {
    next_row_ = 0;
    reply_.reset();
    reply_ = TRY(link_.receive());
    if (is_running() || !own_transaction_) return {};
    // A few writes get past a read-only transaction. The rollback undoes them.
    if (TRY(link_.record("SELECT pg_catalog.txid_current_if_assigned()"))[0].empty()) return {};
    return fail(ErrorCode::kReadOnly, "a query cannot write", "what it wrote was rolled back",
                write_instead());
  }

  Link& link_;
  // A query runs in the one or the other.
  bool own_transaction_ = false;
  bool in_savepoint_ = false;
  Reply reply_;
  int next_row_ = 0;
  ResultColumns columns_;
  std::vector<ValueKind> kinds_;
};

}  // namespace

Result<TypeNames> read_type_names(Link& link) {
  TypeNames names;
  for (Record& type : TRY(link.query(R"sql(
    SELECT t.oid, format_type(t.oid, NULL) FROM pg_type t
    WHERE NOT EXISTS (SELECT FROM pg_class c WHERE c.oid = t.typrelid AND c.relkind <> 'c'))sql"))) {
    names[static_cast<Oid>(parse_integer(type[0]).value_or(0))] = std::move(type[1]);
  }
  return names;
}

ValueKind kind_of(Oid type) {
  switch (type) {
    case kBool: return ValueKind::kBoolean;
    case kBytea: return ValueKind::kHexBytes;
    case kInt2:
    case kInt4:
    case kInt8:
    case kOid: return ValueKind::kInteger;
    case kFloat4:
    case kFloat8: return ValueKind::kReal;
    default: return ValueKind::kText;
  }
}

Result<std::unique_ptr<sql::Cursor>> open_cursor(Link& link, const std::string& statement,
                                                 sql::Intent intent, const TypeNames& types) {
  auto cursor = std::make_unique<PostgresCursor>(link);
  if (intent == sql::Intent::kRead) TRY(cursor->enter_read_only());
  TRY(cursor->start(statement, types));
  return cursor;
}

}  // namespace agents::engines::postgres
