#include "engines/mysql/checkpoint/capture.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/row_format.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/checkpoint/watch.hpp"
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

// `table` is the format's.
Result<void> scan_into(rows::Table& table, const RowFormat& format, Link& link,
                       const rows::Table* earlier, const Job& job) {
  const bool is_zoned = has_zone_column(table);
  const std::string unknown = "\t" + std::string(ZoneProbe::kUnknown);
  const auto scan = [&](const rows::LineSink& sink) {
    return format.scan(link, [&](std::string_view line) {
      if (is_zoned && line.ends_with(unknown)) table.note = ZoneProbe::kUnknown;
      return sink(line);
    });
  };
  table.pieces = TRY(store_rows(scan, earlier != nullptr ? earlier->pieces : table.pieces, job));
  return {};
}

// A table whose rows are yet to be read.
struct Unread {
  const Definition* definition;
  RowFormat format;
  rows::Table table;

  void encode_shape(Encoder& out) const {
    out.text(definition->text).flag(table.excluded).texts(table.key_names());
    for (const rows::Column& column : table.columns) out.text(column.name).text(column.type);
  }

  [[nodiscard]] Fingerprint content_with(const rows::Table& rows) const {
    const rows::RowSum sum = rows.sum();
    Encoder out;
    out.number(sum.rows).number(sum.bytes).number(sum.hash[0]).number(sum.hash[1]).text(rows.note);
    encode_shape(out);
    return Fingerprint::of(out.bytes());
  }
};

// Completes the definitions of the tables and sequences that are stored in that way.
Result<std::vector<Unread>> survey(Link& link, Storage storage, State& state, const Scope& scope) {
  const auto is_chosen = [&](const Definition& object) {
    return has_own_rows(object) && storage_of(object) == storage;
  };
  std::vector<const Definition*> tables;
  for (const Definition& object : state.inventory.objects) {
    if (is_chosen(object) && object.is_table()) tables.push_back(&object);
  }
  std::vector<RowFormat> formats = TRY(RowFormat::read_all(link, tables));
  std::vector<Unread> unread;
  unread.reserve(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    rows::Table table = formats[i].table();
    table.excluded = sql::is_excluded(table.name, scope);
    unread.push_back({tables[i], std::move(formats[i]), std::move(table)});
  }
  for (Definition& object : state.inventory.objects) {
    if (!is_chosen(object)) continue;
    if (!TRY(retitled(complete_definition(link, object), "cannot read the " + object.label()))) {
      state.caveats.push_back(
          "a '?' in the definition of the " + object.label() +
          " may stand for another character: the login lacks CREATE TEMPORARY TABLES");
    }
  }
  return unread;
}

// `watch` is null for tables without transactions, of which it knows nothing.
Result<void> add_rows(Link& link, std::vector<Unread> tables, State& state, const State& previous,
                      Watch* watch, const Job& job) {
  const auto is_lost = [&](const rows::Piece& piece) { return piece.is_lost(job.store); };
  for (Unread& each : tables) {
    rows::Table& table = each.table;
    const std::string label = each.definition->label();
    const rows::Table* earlier = previous.table(table.name);
    const bool is_watched = watch != nullptr && !table.excluded;
    if (is_watched && earlier != nullptr &&
        watch->vouches_for(table.name, each.content_with(*earlier)) &&
        !(job.store.any_lost() && std::ranges::any_of(earlier->pieces, is_lost))) {
      table.pieces = earlier->pieces;
      table.note = earlier->note;
    } else if (!table.excluded) {
      TRY(retitled(scan_into(table, each.format, link, earlier, job), "cannot read the " + label));
    }
    if (is_watched) watch->record(table.name, each.content_with(table));
    if (table.note == ZoneProbe::kUnknown) {
      state.caveats.push_back("no time zone gives the generated values of some rows of the " +
                              label + ", so a rollback may fail to bring them back");
    }
    state.tables.push_back(std::move(table));
  }
  std::ranges::sort(state.tables, {}, &rows::Table::name);
  if (watch != nullptr) state.signs = watch->signs().encode();
  return {};
}

// Two captures with the same outline differ at most in the rows of `tables`.
std::string outline_of(const State& state, const std::vector<Unread>& tables,
                       const Address& address) {
  Encoder out;
  out.text(address.clone_of).texts(state.caveats);
  for (const rows::Object& object : snapshot_of(state).objects)
    out.text(object.name).text(object.definition).text(object.note);
  for (const Unread& table : tables) table.encode_shape(out);
  return std::string(Fingerprint::of(out.bytes()).view());
}

class LiveCapture {
 public:
  LiveCapture(std::unique_ptr<Link> link, const Manifest* previous, const Job& job)
      : link_(std::move(link)),
        previous_(previous),
        job_(job),
        relay_(*link_, job.context),
        note_(load_note(previous, job.store)),
        watch_(Signs::decode(note_.signs)) {}

  Result<std::optional<State>> run() {
    TRY(link_->run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
    State state{TRY(read_held_inventory(*link_, std::bind_front(&LiveCapture::hold, this)))};
    const bool has_plain_rows = TRY(read_plain_tables(state));
    std::vector<Unread> tables = TRY(survey(*link_, Storage::kTransactional, state, job_.scope));
    if (!has_plain_rows) state.outline = outline_of(state, tables, link_->address());
    if (!has_plain_rows && state.outline == note_.outline && watch_.is_log_still() &&
        rows::is_intact(*previous_, job_.store))
      return std::nullopt;
    TRY(add_rows(*link_, std::move(tables), state, earlier(), &watch_, job_));
    return state;
  }

 private:
  // An earlier state only saves work, so one that cannot be read is no obstacle.
  const State& earlier() {
    if (earlier_) return *earlier_;
    return earlier_.emplace(
        previous_ == nullptr ? State() : load_state(*previous_, job_.store).value_or(State()));
  }

  // False if there are none.
  Result<bool> read_plain_tables(State& state) {
    // A waiting writer would come before any reader but the one that holds the lock.
    Link& reader = locker_ ? *locker_ : *link_;
    std::vector<Unread> tables = TRY(survey(reader, Storage::kPlain, state, job_.scope));
    const bool has_any = !tables.empty();
    if (has_any) TRY(add_rows(reader, std::move(tables), state, earlier(), nullptr, job_));
    if (!locker_ && !plain_.empty()) {
      state.caveats.emplace_back(
          "tables without transactions were read without a lock: the login lacks LOCK TABLES");
    }
    locker_.reset();
    return has_any;
  }

  // The snapshot begins with the first row that is read. A TRUNCATE or ALTER after that would hide
  // the rows from it, so every table is opened first, which keeps those waiting.
  Result<void> hold(const std::vector<Definition>& relations) {
    TRY(link_->run("START TRANSACTION"));
    TRY(watch_.before_snapshot(*link_));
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
    if (!readable.empty()) TRY(link_->run("SELECT 1 FROM " + readable + " LIMIT 1"));
    return watch_.after_snapshot(*link_);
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
  const Manifest* previous_;
  Job job_;
  StopRelay relay_;
  State note_;
  Watch watch_;
  std::optional<State> earlier_;
  std::vector<std::string> plain_;
  std::unique_ptr<Link> locker_;
};

}  // namespace

Result<rows::Table> read_table(Link& link, const std::string& name, const State& previous,
                               const Job& job) {
  const RowFormat format = TRY(RowFormat::read(link, name));
  rows::Table table = format.table();
  table.excluded = sql::is_excluded(name, job.scope);
  if (!table.excluded) TRY(scan_into(table, format, link, previous.table(name), job));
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

Result<std::optional<State>> capture_live(const Address& address, const Manifest* previous,
                                          const Job& job) {
  return LiveCapture(TRY(open_pinned(address)), previous, job).run();
}

// A table is only taken from `previous` where a scan would end with the same chunks.
Result<State> capture_locked(const LockingSessions& sessions, Inventory inventory,
                             const State& previous, const Job& job) {
  Watch watch(Signs::decode(load_note(job.latest, job.store).signs));
  TRY(watch.before_snapshot(sessions.catalog));
  TRY(watch.after_snapshot(sessions.catalog));
  State state{std::move(inventory)};
  auto tables = TRY(survey(sessions.plain, Storage::kPlain, state, job.scope));
  TRY(add_rows(sessions.plain, std::move(tables), state, previous, nullptr, job));
  tables = TRY(survey(sessions.transactional, Storage::kTransactional, state, job.scope));
  TRY(add_rows(sessions.transactional, std::move(tables), state, previous, &watch, job));
  return state;
}

Result<bool> complete_definition(Link& link, Definition& relation) {
  if (relation.is_table()) return recover_lost_characters(link, relation);
  relation.counter =
      TRY(link.value("SELECT next_not_cached_value FROM " + quote_name(relation.name)));
  return true;
}

}  // namespace agents::engines::mysql
