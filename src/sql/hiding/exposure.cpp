#include "sql/hiding/exposure.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/text.hpp"

namespace agents::sql {
namespace {

constexpr std::string_view kTakeAllColumns =
    "NATURAL PIVOT UNPIVOT PIVOT_WIDER PIVOT_LONGER SUMMARIZE";
constexpr std::string_view kSystemColumns = "rowid ctid xmin xmax tableoid";
constexpr std::string_view kFunctionsOfRows =
    "count to_json to_jsonb row_to_json json_agg jsonb_agg array_agg json_group_array list";

class UseFinder {
 public:
  UseFinder(const Outline& sql, const HiddenColumns& hidden, const Setting& setting)
      : sql_(sql), hidden_(hidden), setting_(setting) {}

  Uses find() && {
    for (const Mention& mention : sql_.mentions) {
      note_table(mention);
      note_call(mention);
    }
    if (std::string name = hidden_.find_revealing(sql_.tokens); !name.empty()) {
      uses_.exposures.push_back({Kind::kCall, 0, nullptr, std::move(name)});
    }
    for (const Relation* relation : setting_.rows) take_rows_of(relation);
    if (at_hand_.empty()) return std::move(uses_);
    if (sql_.has("RETURNING TRIGGER RULE")) {
      for (const Relation* relation : std::vector(at_hand_)) take_rows_of(relation);
    }
    for (const Mention& mention : sql_.mentions) {
      if (mention.role == Role::kStar) judge_star(mention);
      if (may_be_value(mention)) judge_value(mention);
    }
    judge_other_wildcards();
    return std::move(uses_);
  }

 private:
  using Kind = Exposure::Kind;
  using Role = Mention::Role;

  void expose(Kind kind, std::size_t at, const Relation* relation, std::string name = {}) {
    uses_.exposures.push_back({kind, at, relation, std::move(name)});
  }

  void take_rows_of(const Relation* relation) {
    if (std::ranges::count(at_hand_, relation) == 0) at_hand_.push_back(relation);
    for (const char* name : {"new", "old"}) row_names_.emplace(name, relation);
  }

  void note_call(const Mention& mention) {
    if (mention.parts.empty() || !hidden_.revealing_routines.contains(mention.parts.back())) return;
    const bool is_call = sql_.is(mention.last + 1, "(") || sql_.is(mention.first - 1, "CALL = .") ||
                         mention.parts.size() > 1;
    if (is_call) expose(Kind::kCall, mention.last, nullptr, mention.parts.back());
  }

  void note_table(const Mention& mention) {
    const Role role = mention.role;
    if (role == Role::kStar || role == Role::kLabel || role == Role::kAssigned) return;
    auto found = hidden_.resolve(mention.parts, setting_.home);
    if (!found) {
      if (role == Role::kOther) return;
      plain_names_.insert(mention.has_alias ? mention.alias : mention.parts.back());
      return;
    }
    const Relation* relation = &uses_.relations.emplace_back(std::move(*found));
    uses_.references.push_back({&mention, relation});
    at_hand_.push_back(relation);
    row_names_.emplace(relation->name, relation);
    if (!mention.alias.empty()) {
      row_names_.emplace(mention.alias, relation);
      declarations_.insert(mention.alias_at);
    }
    if (relation->is_opaque && role != Role::kTarget) {
      expose(Kind::kOpaque, mention.last, relation);
    } else if (mention.is_whole) {
      expose(Kind::kWholeRow, mention.last, relation);
    } else if (role == Role::kOther && !sql_.is(mention.first - 1, "DELETE")) {
      expose(is_surely_rows(mention) ? Kind::kWholeRow : Kind::kUnclear, mention.last, relation);
    }
  }

  // Whether masking covers this use of a table's bare name.
  bool is_surely_rows(const Mention& name) const {
    const std::size_t before = name.first - 1;
    return sql_.is(before, "BY TABLE SUMMARIZE") ||
           (sql_.is(before, "(") && sql_.is(before - 1, kFunctionsOfRows) &&
            sql_.is(name.last + 1, ")"));
  }

  auto rows_named(const std::string& name) const {
    const auto [first, last] = row_names_.equal_range(name);
    return std::ranges::subrange(first, last);
  }

  void judge_star(const Mention& star) {
    if (!star.parts.empty()) {
      for (const auto& [name, relation] : rows_named(star.parts.back())) {
        expose(Kind::kStar, star.last, relation);
      }
      return;
    }
    for (const auto& [table, relation] : uses_.references) {
      if (star.block == 0 || star.block == table->block) expose(Kind::kStar, star.last, relation);
    }
  }

  // What stands where a table could is not sure to be one: substring(text FROM pattern).
  bool may_be_value(const Mention& mention) const {
    const Role role = mention.role;
    if (role == Role::kStar || role == Role::kLabel || role == Role::kAssigned) return false;
    if (role == Role::kOther || (role == Role::kSource && mention.block == 0)) return true;
    return std::ranges::count(uses_.references, &mention, &Uses::Reference::mention) == 0;
  }

  void judge_value(const Mention& value) {
    if (declarations_.contains(value.first) || is_new_value(value)) return;
    const std::vector<std::string>& parts = value.parts;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::size_t at = value.first + (2 * i);
      if (i == 0 || !is_plain(parts[i - 1])) judge_column(parts, i, at);
      for (const auto& [name, relation] : rows_named(parts[i])) {
        if (!is_one_column(value, i, *relation)) expose(Kind::kWholeRow, at, relation);
      }
    }
  }

  bool is_plain(const std::string& qualifier) const {
    return !row_names_.contains(qualifier) &&
           (qualifier == "excluded" || plain_names_.contains(qualifier));
  }

  void judge_column(const std::vector<std::string>& parts, std::size_t part, std::size_t at) {
    const bool is_qualified = part > 0 && row_names_.contains(parts[part - 1]);
    for (const Relation* relation : at_hand_) {
      const auto is_this = [&](const auto& row) { return row.second == relation; };
      if (is_qualified && std::ranges::none_of(rows_named(parts[part - 1]), is_this)) continue;
      if (relation->hidden.contains(parts[part])) expose(Kind::kColumn, at, relation, parts[part]);
    }
  }

  // In PostgreSQL `u.to_json` calls a function on the whole row, and so does DuckDB's `u.f()`.
  bool is_one_column(const Mention& value, std::size_t part, const Relation& relation) const {
    const std::size_t rest = value.parts.size() - part - 1;
    if (rest == 0) {
      return sql_.is(value.last, kReservedWords) || sql_.is(value.first - 1, "DELETE RETURN OF");
    }
    if (rest == 1 && sql_.is(value.last + 1, "(")) return false;
    const std::string& column = value.parts[part + 1];
    return relation.has_column(column) || Token{.text = column}.is_one_of(kSystemColumns);
  }

  // MySQL's `= VALUES(column)`, and what ALTER TABLE drops.
  bool is_new_value(const Mention& value) const {
    const std::size_t before = value.first - 1;
    if (sql_.is(before, "(")) return sql_.is(before - 1, "VALUES") && sql_.is(before - 2, "=");
    const std::size_t verb = before - (sql_.is(before, "EXISTS") ? 2 : 0);
    return sql_.is(0, "ALTER") && sql_.is(verb - (sql_.is(verb, "COLUMN") ? 1 : 0), "DROP");
  }

  // Beside `*`: joins by name, DuckDB's COLUMNS('…') and #3, and a trigger's transition tables.
  void judge_other_wildcards() {
    for (std::size_t at = 0; at + 1 < sql_.tokens.size(); ++at) {
      if (sql_.is(at, kTakeAllColumns) || (sql_.is(at, "COLUMNS") && sql_.is(at + 1, "(")) ||
          (sql_.is(at, "#") && is_digit(sql_.tokens[at + 1].text.front()))) {
        expose(Kind::kWholeRow, at, at_hand_.front());
      }
    }
  }

  const Outline& sql_;
  const HiddenColumns& hidden_;
  const Setting& setting_;
  Uses uses_;
  std::vector<const Relation*> at_hand_;
  std::multimap<std::string, const Relation*> row_names_;  // Their names and aliases.
  std::set<std::string> plain_names_;                      // Those of the other tables.
  std::set<std::size_t> declarations_;                     // Where the aliases are given.
};

}  // namespace

Uses uses_in(const Outline& sql, const HiddenColumns& hidden, const Setting& setting) {
  return UseFinder(sql, hidden, setting).find();
}

bool builds_sql(const Outline& sql) {
  for (std::size_t at = 0; at < sql.tokens.size(); ++at) {
    if (sql.is(at, "PREPARE") && sql.is(at + 2, "FROM")) return true;
    if (sql.is(at, "EXECUTE") && !sql.is(at + 1, "ON ,") &&
        !(sql.is(at + 1, "FUNCTION PROCEDURE") && sql.is(0, "CREATE") && sql.has("TRIGGER"))) {
      return true;
    }
  }
  return false;
}

}  // namespace agents::sql
