#include "engines/mysql/checkpoint/upgrade.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/json_values.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"

namespace agents::engines::mysql {
namespace {

// Adds to a table's rows the types in their JSON, and their time zone.
class RowUpgrade {
 public:
  explicit RowUpgrade(const rows::Table& table) : table_(table) {}

  Result<void> learn_from(const rows::Table& newer, const Job& job) {
    const auto learn = [&](std::string_view line) {
      std::vector<std::string_view> fields = split(line, '\t');
      const std::vector<std::string_view> whole = fields;
      if (has_zone_column(newer)) fields.pop_back();
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (newer.columns[i].type != "json") continue;
        fields[i] = fields[i].substr(0, types_in(fields[i]));
        additions_.emplace(key_of("value", fields[i]), whole[i].substr(fields[i].size()));
      }
      if (has_zone_column(newer))
        additions_.emplace(key_of("zone", times_in(newer, fields)), whole.back());
      const std::string bare = join({fields.begin(), fields.end()}, "\t");
      rows_.emplace(Fingerprint::of(bare).bytes, bare == line ? "" : line);
      return Result<void>();
    };
    TRY(rows::read_pieces(newer.pieces, learn, job));
    return {};
  }

  std::string of(std::string_view line) const {
    if (const auto same = rows_.find(Fingerprint::of(line).bytes); same != rows_.end()) {
      const std::string_view known = same->second.empty() ? line : same->second;
      if (split(known, '\t').size() == table_.columns.size()) return std::string(known);
    }
    const std::vector<std::string_view> fields = split(line, '\t');
    std::vector<std::string> whole(fields.begin(), fields.end());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (table_.columns[i].type != "json") continue;
      if (const auto found = additions_.find(key_of("value", fields[i]));
          found != additions_.end()) {
        whole[i] += found->second;
      } else if (const auto json = rows::decode_field(fields[i])) {
        whole[i].clear();
        rows::append_field(whole[i], with_evident_types(*json));
      }
    }
    if (has_zone_column(table_)) {
      const auto found = additions_.find(key_of("zone", times_in(table_, fields)));
      whole.push_back(found == additions_.end() ? "\\N" : found->second);
    }
    return join(whole, "\t");
  }

 private:
  using Key = decltype(Fingerprint::bytes);

  static Key key_of(std::string kind, std::string_view text) {
    return Fingerprint::of(kind.append(text)).bytes;
  }

  // Where they start in the field as it is stored. JSON's own backslashes are doubled there.
  static std::size_t types_in(std::string_view field) {
    const std::string json = rows::decode_field(field).value_or("");
    const std::size_t mark = json.find(kJsonTypesMark);
    if (mark == std::string::npos) return field.size();
    std::string types;
    rows::append_field(types, std::string_view(json).substr(mark));
    return field.size() - types.size();
  }

  static std::string times_in(const rows::Table& table, std::span<const std::string_view> fields) {
    std::string times;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (table.columns[i].type.starts_with("timestamp")) times += fields[i];
    }
    return times;
  }

  const rows::Table& table_;
  std::map<Key, std::string> rows_;  // The newer rows by their old form; empty if that is the same.
  std::map<Key, std::string> additions_;
};

Result<void> upgrade_rows(rows::Table& table, const Definition& definition, const State& newer,
                          const Job& job) {
  if (!ZoneProbe::of(table.name, definition.text).selection.empty()) {
    table.columns.push_back({std::string(ZoneProbe::kColumn), "text"});
  } else if (std::ranges::count(table.columns, "json", &rows::Column::type) == 0) {
    return {};
  }
  RowUpgrade upgrade(table);
  if (const rows::Table* same = newer.table(table.name)) TRY(upgrade.learn_from(*same, job));
  const auto rows = [&](const rows::LineSink& sink) {
    const auto pass_on = [&](std::string_view line) { return sink(upgrade.of(line)); };
    return rows::read_pieces(table.pieces, pass_on, job);
  };
  table.pieces = TRY(store_rows(rows, table.pieces, job));
  return {};
}

bool has_place_for(const State& state, const Definition& histogram) {
  const Definition* table = state.inventory.find(ObjectType::kTable, histogram.table);
  const std::string column = quote_name(histogram.name.substr(histogram.table.size() + 1));
  return table != nullptr && contains(table->text, "\n  " + column + " ");
}

}  // namespace

Result<State> upgraded(State old, const State& newer, const Job& job) {
  if (!old.inventory.exists) return old;
  for (rows::Table& table : old.tables) {
    const Definition* definition = old.inventory.find(ObjectType::kTable, table.name);
    if (definition != nullptr) TRY(upgrade_rows(table, *definition, newer, job));
  }
  for (const Definition& object : newer.inventory.objects) {
    if (object.type == ObjectType::kLibrary ||
        (object.type == ObjectType::kHistogram && has_place_for(old, object))) {
      old.inventory.objects.push_back(object);
    }
  }
  return old;
}

}  // namespace agents::engines::mysql
