#include "engines/mysql/checkpoint/table_reading.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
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

Fingerprint content_of(const Unread& table, const rows::Table& rows) {
  const rows::RowSum sum = rows.sum();
  Encoder out;
  out.number(sum.rows).number(sum.bytes).number(sum.hash[0]).number(sum.hash[1]).text(rows.note);
  table.encode_shape(out);
  return Fingerprint::of(out.bytes());
}

}  // namespace

void Unread::encode_shape(Encoder& out) const {
  out.text(definition->text).flag(table.excluded).texts(table.key_names());
  for (const rows::Column& column : table.columns) out.text(column.name).text(column.type);
}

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

Result<void> add_rows(Link& link, std::span<Unread> tables, State& state, const State& previous,
                      Watch* watch, const Job& job) {
  const auto is_lost = [&](const rows::Piece& piece) { return piece.is_lost(job.store); };
  for (Unread& each : tables) {
    rows::Table& table = each.table;
    const std::string label = each.definition->label();
    const rows::Table* earlier = previous.table(table.name);
    const bool is_watched = watch != nullptr && !table.excluded;
    if (is_watched && earlier != nullptr &&
        watch->vouches_for(table.name, content_of(each, *earlier)) &&
        !(job.store.any_lost() && std::ranges::any_of(earlier->pieces, is_lost))) {
      table.pieces = earlier->pieces;
      table.note = earlier->note;
    } else if (!table.excluded) {
      TRY(retitled(scan_into(table, each.format, link, earlier, job), "cannot read the " + label));
    }
    if (is_watched) watch->record(table.name, content_of(each, table));
    if (table.note == ZoneProbe::kUnknown) {
      state.caveats.push_back("no time zone gives the generated values of some rows of the " +
                              label + ", so a rollback may fail to bring them back");
    }
    state.tables.push_back(std::move(table));
  }
  return {};
}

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

Result<bool> complete_definition(Link& link, Definition& relation) {
  if (relation.is_table()) return recover_lost_characters(link, relation);
  relation.counter =
      TRY(link.value("SELECT next_not_cached_value FROM " + quote_name(relation.name)));
  return true;
}

}  // namespace agents::engines::mysql
