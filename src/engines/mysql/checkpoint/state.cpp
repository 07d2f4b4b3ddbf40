#include "engines/mysql/checkpoint/state.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::mysql {
namespace {

rows::Object encode(const Definition& object) {
  const Environment& made = object.environment;
  Encoder out;
  out.choice(object.type).text(object.engine).flag(object.versioned);
  out.text(object.table).text(object.event).text(object.position);
  out.text(object.text).text(object.counter);
  out.text(made.sql_mode).text(made.time_zone).text(made.character_set).text(made.collation);
  out.text(made.database_collation).flag(object.broken);
  return {{std::string(keyword_of(object.type)), object.name, shown_text(object), object.table},
          out.take(),
          object.text};
}

Result<Definition> decode(const rows::Object& stored) {
  Decoder in(stored.note);
  const auto text = [&] { return std::string(in.text()); };
  Definition object{.type = in.choice(ObjectType::kHistogram),
                    .name = stored.name,
                    .engine = text(),
                    .versioned = in.flag(),
                    .table = text(),
                    .event = text(),
                    .position = text(),
                    .text = text(),
                    .counter = text(),
                    .environment = {text(), text(), text(), text(), text()},
                    .broken = in.flag()};
  TRY(in.finish("definition"));
  return object;
}

std::vector<rows::Counter> counters_of(const State& state) {
  std::vector<rows::Counter> counters;
  for (const Definition& object : state.inventory.objects) {
    if (object.counter.empty()) continue;
    const rows::Table* rows = state.table(object.name);
    const bool left_out = object.is_table() && (rows == nullptr || rows->excluded);
    counters.push_back({object.name + (object.is_table() ? ".AUTO_INCREMENT" : ".NEXTVAL"),
                        left_out ? "" : object.counter});
  }
  std::ranges::sort(counters, {}, &rows::Counter::name);
  return counters;
}

State decode_note(std::string_view note) {
  Decoder in(note);
  State state{.signs = std::string(in.text()), .outline = std::string(in.text())};
  if (!in.finish("note")) return {};
  return state;
}

}  // namespace

std::string shown_text(const Definition& object) {
  if (object.text.empty()) return "-- hidden from this login";
  const Environment& made = object.environment;
  // A federated table's options hold a password.
  std::string text = object.is_table() ? sql::mask_secrets(object.text, kDialect) : object.text;
  const auto add = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("\n-- {}: {}", name, value);
  };
  add("order", object.position);
  add("sql_mode", made.sql_mode);
  add("time_zone", made.time_zone);
  add("character set", made.character_set);
  add("collation", made.collation);
  add("database collation", made.database_collation);
  return text;
}

const rows::Table* State::table(std::string_view name) const {
  return find_sorted(tables, name, &rows::Table::name);
}

std::string counted_by(const std::string& counter) {
  const bool is_counter = counter.ends_with(".AUTO_INCREMENT") || counter.ends_with(".NEXTVAL");
  return is_counter ? counter.substr(0, counter.rfind('.')) : counter;
}

// The first object stands for the database itself.
rows::Snapshot snapshot_of(const State& state) {
  const Inventory& inventory = state.inventory;
  rows::Snapshot snapshot{.counters = counters_of(state), .tables = state.tables};
  if (inventory.exists) {
    snapshot.condition = Condition::kPresent;
    Encoder unseen;
    for (const ObjectType type : inventory.unseen) unseen.choice(type);
    snapshot.objects.push_back(
        {{"setting", "database defaults", inventory.options}, unseen.take()});
    std::ranges::transform(inventory.objects, std::back_inserter(snapshot.objects), encode);
  }
  return snapshot;
}

Result<Manifest> save_state(const State& state, ChunkStore& store) {
  rows::Snapshot snapshot = snapshot_of(state);
  if (!state.signs.empty()) snapshot.note = Encoder().text(state.signs).text(state.outline).take();
  Manifest manifest = TRY(rows::save_snapshot(snapshot, kFormat, store));
  std::ranges::move(state.inventory.not_covered(), std::back_inserter(manifest.not_covered));
  std::ranges::copy(state.caveats, std::back_inserter(manifest.not_covered));
  return manifest;
}

Result<State> load_state(const Manifest& manifest, ChunkStore& store) {
  rows::Snapshot snapshot = TRY(rows::load_snapshot(manifest, kFormat, store));
  if (snapshot.objects.empty()) return State();
  const rows::Object& database = snapshot.objects.front();
  Inventory inventory{.exists = true, .options = database.definition};
  Decoder unseen(database.note);
  while (!unseen.at_end()) inventory.unseen.insert(unseen.choice(ObjectType::kHistogram));
  TRY(unseen.finish("list of object types"));
  for (const rows::Object& stored : std::span(snapshot.objects).subspan(1)) {
    inventory.objects.push_back(TRY(decode(stored)));
  }
  return State{.inventory = std::move(inventory),
               .tables = std::move(snapshot.tables),
               .signs = decode_note(snapshot.note).signs};
}

State load_note(const Manifest* manifest, ChunkStore& store) {
  if (manifest == nullptr || manifest->format != kFormat) return {};
  const auto head = rows::load_head(*manifest, kFormat, store);
  return head ? decode_note(head->note) : State();
}

}  // namespace agents::engines::mysql
