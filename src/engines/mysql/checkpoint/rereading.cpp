#include "engines/mysql/checkpoint/rereading.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/capture.hpp"

namespace agents::engines::mysql {

Result<State> reread(Link& reader, Link& catalog, const std::set<std::string>& names,
                     const State& known, const Job& job) {
  State state{
      .inventory = TRY(read_inventory(catalog)), .caveats = known.caveats, .signs = known.signs};
  for (Definition& object : state.inventory.objects) {
    if (!has_own_rows(object)) continue;
    const bool is_named = names.contains(object.name);
    Link& link = is_named ? reader : catalog;
    TRY(complete_definition(link, object));
    const Definition* old = known.inventory.find(object.type, object.name);
    const bool is_known = !is_named && old != nullptr && old->text == object.text;
    if (is_known) object.counter = old->counter;
    if (!object.is_table()) continue;
    const rows::Table* rows = is_known ? known.table(object.name) : nullptr;
    state.tables.push_back(rows != nullptr ? *rows
                                           : TRY(read_table(link, object.name, known, job)));
  }
  std::ranges::sort(state.tables, {}, &rows::Table::name);
  return state;
}

Result<void> reread_the_rest(Link& reader, const std::set<std::string>& names, State& before,
                             State& after, const Job& job) {
  for (Definition& object : before.inventory.objects) {
    const auto same = std::ranges::find(after.inventory.objects, object);
    if (!has_own_rows(object) || names.contains(object.name) ||
        same == after.inventory.objects.end())
      continue;
    Definition now = object;
    TRY(object.is_table() ? show(reader, now) : complete_definition(reader, now).map([](bool) {}));
    object.counter = same->counter = now.counter;
    if (!object.is_table()) continue;
    const rows::Table table = TRY(read_table(reader, object.name, before, job));
    for (State* state : {&before, &after})
      *std::ranges::find(state->tables, table.name, &rows::Table::name) = table;
  }
  return {};
}

bool have_same_rows(const State& one, const State& other) {
  return std::ranges::equal(one.tables, other.tables, [](const auto& a, const auto& b) {
    return a.name == b.name && a.columns == b.columns && a.sum() == b.sum();
  });
}

}  // namespace agents::engines::mysql
