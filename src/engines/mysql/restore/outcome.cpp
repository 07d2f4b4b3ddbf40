#include "engines/mysql/restore/outcome.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::mysql {
namespace {

std::vector<rows::Table> rows_reached(const Inventory& reached, const State& before,
                                      const State& target, const Scope& scope) {
  std::vector<rows::Table> tables;
  for (const Definition& object : reached.objects) {
    const rows::Table* rows = target.table(object.name);
    if (rows == nullptr) rows = before.table(object.name);
    if (!object.is_table() || object.text.empty() || rows == nullptr) continue;
    rows::Table& table = tables.emplace_back(*rows);
    table.excluded = table.excluded || sql::is_excluded(table.name, scope);
    if (table.excluded) table.pieces.clear();
  }
  std::ranges::sort(tables, {}, &rows::Table::name);
  return tables;
}

// Empty if nothing falls short. `reached` may be null.
std::string shortfall(const Definition& wanted, const Definition* reached) {
  if (reached != nullptr && same_definition(wanted, *reached)) return {};
  if (wanted.broken) return "was broken at the checkpoint, so it was not restored";
  if (wanted.text.empty() || (reached != nullptr && reached->text.empty())) {
    return "was not restored: the login may not read it";
  }
  if (reached == nullptr) return "is missing";
  return "was restored, but the server now prints it in other words; see: agents diff";
}

}  // namespace

Result<Outcome> read_outcome(Link& link, const Plan& plan, const std::vector<Obstacle>& refused,
                             const State& before, const State& target, const Job& job) {
  Inventory reached = TRY(read_inventory(link));
  for (Definition& object : reached.objects) {
    if (has_own_rows(object)) TRY(complete_definition(link, object));
  }
  Outcome outcome;
  for (const Definition& wanted : target.inventory.objects) {
    if (std::ranges::count(refused, wanted, &Obstacle::object) > 0) continue;
    const Definition* found = reached.find(wanted.type, wanted.name);
    // An event whose time has passed removes itself at once, and a histogram is only statistics.
    if (found == nullptr && wanted.type != ObjectType::kEvent &&
        wanted.type != ObjectType::kHistogram && std::ranges::count(plan.creates, &wanted) > 0) {
      return fail(ErrorCode::kDamaged, "the " + wanted.label() + " is missing again");
    }
    const std::string problem = shortfall(wanted, found);
    if (!problem.empty())
      outcome.shortfalls.push_back(fmt::format("the {} {}", wanted.label(), problem));
  }
  for (const Definition* object : plan.spared) {
    outcome.shortfalls.push_back(
        fmt::format("the {} was left alone: no checkpoint covers it", object->label()));
  }
  outcome.state.tables = rows_reached(reached, before, target, job.scope);
  outcome.state.inventory = std::move(reached);
  outcome.state.signs = before.signs;
  return outcome;
}

}  // namespace agents::engines::mysql
