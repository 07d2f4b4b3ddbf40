#include "engines/postgres/client/portal.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/library.hpp"

namespace agents::engines::postgres {
namespace {

// No row of a batch arrives before its last is computed, so batches start small and grow.
constexpr std::uint64_t kFirstBatch = 128;
constexpr std::uint64_t kLargestBatch = 100'000;

class Portal final : public sql::Cursor {
 public:
  Portal(Link& link, std::uint64_t batch, TypeNames& types)
      : link_(link), types_(types), largest_(std::clamp<std::uint64_t>(batch, 1, kLargestBatch)) {}
  Portal(const Portal&) = delete;
  Portal& operator=(const Portal&) = delete;

  ~Portal() override {
    batch_.reset();
    if (!open_) return;
    if (!own_transaction_) {
      link_.clean_up("CLOSE agents_rows");
    } else if ((failed_ || !link_.commit()) && link_.in_transaction()) {
      std::ignore = link_.roll_back();
    }
  }

  Result<void> start(std::string_view query) {
    open_ = own_transaction_;
    if (own_transaction_) TRY(link_.begin());
    TRY(link_.query(fmt::format("DECLARE agents_rows NO SCROLL CURSOR FOR {}", query)));
    open_ = true;
    TRY(learn_types());
    TRY(fetch(kFirstBatch));
    columns_ = batch_->columns();
    failed_ = false;
    return {};
  }

  const ResultColumns& columns() const override { return columns_; }
  std::uint64_t affected_rows() const override { return 0; }

  Result<bool> next(Row& row) override {
    Result<bool> found = advance(row);
    failed_ = !found;
    return found;
  }

 private:
  Result<void> learn_types() {
    TRY(link_.stream("FETCH 0 agents_rows"));
    const Reply shape = TRY(link_.receive());
    std::vector<std::string> unknown;
    for (int i = 0; i < pq().field_count(shape.get()); ++i) {
      const Oid type = pq().field_type(shape.get(), i);
      if (!types_.contains(type)) unknown.push_back(std::to_string(type));
    }
    if (unknown.empty()) return {};
    for (Record& row :
         TRY(link_.query("SELECT type, format_type(type, NULL) FROM unnest($1::oid[]) type",
                         {"{" + join(unknown, ",") + "}"}))) {
      types_[static_cast<Oid>(parse_integer(row[0]).value_or(0))] = std::move(row[1]);
    }
    return {};
  }

  Result<bool> advance(Row& row) {
    while (!TRY(batch_->next(row))) {
      if (received_ < asked_) {
        TRY(own_transaction_ ? link_.commit() : link_.run("CLOSE agents_rows"));
        open_ = false;
        return false;
      }
      TRY(fetch(4 * asked_));
    }
    ++received_;
    return true;
  }

  Result<void> fetch(std::uint64_t rows) {
    asked_ = std::min(rows, largest_);
    received_ = 0;
    batch_ = TRY(open_cursor(link_, fmt::format("FETCH {} agents_rows", asked_),
                             sql::Intent::kWrite, types_));
    return {};
  }

  Link& link_;
  TypeNames& types_;
  std::uint64_t largest_;
  bool own_transaction_ = !link_.in_transaction();
  bool open_ = false;  // The server's cursor, or our transaction for it.
  bool failed_ = true;
  std::unique_ptr<sql::Cursor> batch_;
  std::uint64_t asked_ = 0;
  std::uint64_t received_ = 0;
  ResultColumns columns_;
};

}  // namespace

Result<std::unique_ptr<sql::Cursor>> open_portal(Link& link, std::string_view query,
                                                 std::uint64_t batch, TypeNames& types) {
  auto portal = std::make_unique<Portal>(link, batch, types);
  TRY(portal->start(query));
  return portal;
}

}  // namespace agents::engines::postgres
