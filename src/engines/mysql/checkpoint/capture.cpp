#include "engines/mysql/checkpoint/capture.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/row_format.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/schema/lost_characters.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kMinPieceBytes = std::size_t{8} << 10U;
constexpr std::size_t kMeanPieceBytes = std::size_t{64} << 10U;
constexpr std::size_t kMaxPieceBytes = std::size_t{512} << 10U;

// It depends on the row alone, so a change elsewhere in the table moves no cut.
bool may_end_piece(std::string_view line) {
  std::uint32_t hash = 0;
  std::memcpy(&hash, Fingerprint::of(line).bytes.data(), sizeof hash);
  return hash % kMeanPieceBytes <= line.size();
}

// Adds the tables and sequences that are stored in that way.
Result<void> read_stored(Link& link, Storage storage, State& state, const State& previous,
                         const Job& job) {
  for (Definition& object : state.inventory.objects) {
    if (!has_own_rows(object) || storage_of(object) != storage) continue;
    const std::string headline = "cannot read the " + object.label();
    if (!TRY(retitled(complete_definition(link, object), headline))) {
      state.caveats.push_back(
          "a '?' in the definition of the " + object.label() +
          " may stand for another character: the login lacks CREATE TEMPORARY TABLES");
    }
    if (!object.is_table()) continue;
    state.tables.push_back(TRY(retitled(read_table(link, object.name, previous, job), headline)));
    if (state.tables.back().note == ZoneProbe::kUnknown) {
      state.caveats.push_back("no time zone gives the generated values of some rows of the " +
                              object.label() + ", so a rollback may fail to bring them back");
    }
  }
  std::ranges::sort(state.tables, {}, &rows::Table::name);
  return {};
}

class LiveCapture {
 public:
  LiveCapture(std::unique_ptr<Link> link, const Job& job)
      : link_(std::move(link)), job_(job), relay_(*link_, job.context) {}

  Result<State> run(const State& previous) {
    TRY(link_->run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    State state{TRY(read_held_inventory(*link_, std::bind_front(&LiveCapture::hold, this)))};
    // A waiting writer would come before any reader but the one that holds the lock.
    TRY(read_stored(locker_ ? *locker_ : *link_, Storage::kPlain, state, previous, job_));
    if (!locker_ && !plain_.empty()) {
      state.caveats.emplace_back(
          "tables without transactions were read without a lock: the login lacks LOCK TABLES");
    }
    locker_.reset();
    TRY(read_stored(*link_, Storage::kTransactional, state, previous, job_));
    return state;
  }

 private:
  // The snapshot begins with the first row that is read. A TRUNCATE or ALTER after that would hide
  // the rows from it, so every table is opened first, which keeps those waiting.
  Result<void> hold(const std::vector<Definition>& relations) {
    TRY(link_->run("START TRANSACTION"));
    plain_.clear();
    std::string readable;
    for (const Definition& relation : relations) {
      if (storage_of(relation) == Storage::kElsewhere) continue;
      const std::string name = quote_name(relation.name);
      auto opened = link_->run("SELECT * FROM " + name + " LIMIT 0");
      if (!opened && opened.error().code == ErrorCode::kPermissionDenied) continue;
      TRY(std::move(opened));
      if (storage_of(relation) == Storage::kTransactional) {
        if (relation.is_table()) readable = name;
      } else if (!relation.is_table() || !sql::is_excluded(relation.name, job_.scope)) {
        plain_.push_back(name + " READ");
      }
    }
    TRY(lock_plain_tables());
    return readable.empty() ? Result<void>() : link_->run("SELECT 1 FROM " + readable + " LIMIT 1");
  }

  // LOCK TABLES would end the transaction, so a second connection holds these.
  Result<void> lock_plain_tables() {
    locker_.reset();
    if (plain_.empty()) return {};
    auto locker = TRY(open_pinned(link_->address()));
    const StopRelay relay(*locker, job_.context);
    auto locked = locker->run("LOCK TABLES " + join(plain_, ", "));
    if (!locked)
      return locked.error().code == ErrorCode::kPermissionDenied ? Result<void>() : locked;
    locker_ = std::move(locker);
    return {};
  }

  std::unique_ptr<Link> link_;
  Job job_;
  StopRelay relay_;
  std::vector<std::string> plain_;
  std::unique_ptr<Link> locker_;
};

}  // namespace

// No cheap test tells that a table is unchanged: CHECKSUM TABLE and UPDATE_TIME both miss changes.
Result<rows::Table> read_table(Link& link, const std::string& name, const State& previous,
                               const Job& job) {
  const RowFormat format = TRY(RowFormat::read(link, name));
  rows::Table table = format.table();
  table.excluded = sql::is_excluded(name, job.scope);
  if (table.excluded) return table;
  const rows::Table* earlier = previous.table(name);
  const bool is_zoned = has_zone_column(table);
  const std::string unknown = "\t" + std::string(ZoneProbe::kUnknown);
  const auto scan = [&](const rows::LineSink& sink) {
    return format.scan(link, [&](std::string_view line) {
      if (is_zoned && line.ends_with(unknown)) table.note = ZoneProbe::kUnknown;
      return sink(line);
    });
  };
  table.pieces = TRY(store_rows(scan, earlier != nullptr ? earlier->pieces : table.pieces, job));
  return table;
}

Result<std::vector<rows::Piece>> store_rows(const RowSource& source,
                                            std::span<const rows::Piece> previous, const Job& job) {
  rows::PieceWriter writer(previous, job);
  std::size_t bytes = 0;
  TRY(source([&](std::string_view line) -> Result<void> {
    TRY(writer.add(line));
    bytes += line.size() + 1;
    if (bytes < kMinPieceBytes || (bytes < kMaxPieceBytes && !may_end_piece(line))) return {};
    bytes = 0;
    return writer.cut();
  }));
  TRY(writer.cut());
  return writer.finish();
}

Result<State> capture_live(const Address& address, const State& previous, const Job& job) {
  return LiveCapture(TRY(open_pinned(address)), job).run(previous);
}

Result<State> capture_locked(Link& link, Link& plain, Inventory inventory, const State& previous,
                             const Job& job) {
  State state{std::move(inventory)};
  TRY(read_stored(plain, Storage::kPlain, state, previous, job));
  TRY(read_stored(link, Storage::kTransactional, state, previous, job));
  return state;
}

Result<bool> complete_definition(Link& link, Definition& relation) {
  if (relation.is_table()) return recover_lost_characters(link, relation);
  relation.counter =
      TRY(link.value("SELECT next_not_cached_value FROM " + quote_name(relation.name)));
  return true;
}

}  // namespace agents::engines::mysql
