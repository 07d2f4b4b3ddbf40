#include "engines/mysql/merge/table_versions.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/merge/condition.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kDefaultsAtOnce = 1000;

}  // namespace

TableVersions::TableVersions(const Three<const Definition*>& definitions,
                             const Three<const rows::Table*>& tables, const Server& server,
                             const Job& job)
    : StoredSource(tables, job), stored_(tables), server_(server) {
  for (const Role role : kRoles) parts_[role] = TableParts::of(definitions[role]->text);
  for (const Role role : kRoles) shapes_[role] = shape_of(role);
}

const rows::Table& TableVersions::stored(Role role) const {
  return stored_[role] != nullptr ? *stored_[role] : *stored_.ours;
}

rows::TableShape TableVersions::shape_of(Role role) const {
  const rows::Table& table = stored(role);
  rows::TableShape shape{.key = table.key_names()};
  for (const TableParts::Column& column : parts_[role].columns) {
    // Another character set is another type, as it has other values and may be stored differently.
    const bool is_recoded = std::ranges::any_of(kRoles, [&](Role other) {
      const TableParts::Column* same = parts_[other].column(column.name);
      return same != nullptr && same->character_set != column.character_set;
    });
    shape.columns.push_back({column.name, is_recoded ? column.holding : column.type,
                             std::string(trim(column.rest)),
                             !places_in(table, {column.name}).empty()});
  }
  if (has_zone_column(table)) shape.columns.push_back({std::string(ZoneProbe::kColumn), "zone"});
  return shape;
}

// NULL in a column that forbids it is found with the other constraints.
Result<std::optional<std::string>> TableVersions::default_of(Role role,
                                                             const rows::ColumnShape& column) {
  using enum TableParts::Column::Default;
  const TableParts::Column* text = parts_[role].column(column.name);
  if (text != nullptr && (text->counts || contains(text->rest, "val(`"))) return std::nullopt;
  if (text == nullptr || text->default_kind == kNone || text->default_kind == kNull)
    return std::string(rows::kNullField);
  const bool varies = text->default_kind == kExpression;
  auto& fields = defaults_.try_emplace(text, std::in_place).first->second;
  if (fields && fields->empty()) {
    fields = TRY(fetch_defaults(role, *text, varies ? kDefaultsAtOnce : 1));
    if (fields->empty()) fields.reset();
  }
  if (!fields) return std::nullopt;
  std::string field = fields->back();
  if (varies) fields->pop_back();
  return field;
}

Result<std::vector<std::string>> TableVersions::fetch_defaults(Role role,
                                                               const TableParts::Column& column,
                                                               std::size_t count) {
  Link& link = *TRY(server_());
  const rows::Table& table = stored(role);
  const auto scratch = ScratchTable::create(link, {column.unchecked}, parts_[role].defaults,
                                            {table.columns[places_in(table, {column.name}).at(0)]});
  if (!scratch) {
    if (scratch.error().code == ErrorCode::kPermissionDenied || !is_refusal(scratch.error()))
      return Failure(scratch.error());
    return {};
  }
  // As for a writer, whose time zone decides what the present time is in a DATETIME.
  const bool is_now = contains(to_lower(column.rest), "current_timestamp");
  if (is_now) TRY(link.run("SET time_zone = DEFAULT"));
  TRY(link.run(fmt::format("INSERT INTO {} () VALUES {}", (*scratch)->name(),
                           join(std::vector<std::string>(count, "()"), ","))));
  if (is_now) TRY(link.run("SET time_zone = " + text_literal(kUtc)));
  return (*scratch)->lines();
}

Result<std::vector<bool>> TableVersions::match(Role role, const std::string& condition,
                                               std::span<const std::string_view> lines) {
  Link& link = *TRY(server_());
  std::unique_ptr<ScratchTable>& scratch = matched_[role];
  if (!scratch) {
    std::vector<std::string> names;
    std::ranges::transform(parts_[role].columns, std::back_inserter(names),
                           &TableParts::Column::name);
    scratch = TRY(ScratchTable::like(link, parts_[role], stored(role), names));
  }
  TRY(scratch->clear());
  for (const std::string_view line : lines) TRY(scratch->add(line));
  TRY(scratch->flush());
  std::vector<bool> holds = TRY(evaluate_condition(link, *scratch, stored(role).name, condition));
  if (holds.size() == lines.size()) return holds;
  return fail(ErrorCode::kInvalidArgument, "the condition is not about single rows");
}

}  // namespace agents::engines::mysql
