#include "sql/hiding/admission.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/hiding/exposure.hpp"

namespace agents::sql {
namespace {

constexpr std::string_view kOnlyAboutObjects =
    "DROP TRUNCATE ANALYZE VACUUM REINDEX OPTIMIZE REFRESH LOCK COMMENT GRANT REVOKE DESCRIBE DESC "
    "SHOW PRAGMA";
constexpr std::string_view kMoveColumns = "INHERIT ATTACH DETACH EXCHANGE UNION";
// The starts of the spaces beyond ASCII. DuckDB ends a word at one, and the others do not.
constexpr std::array<std::string_view, 6> kWideSpaces = {
    "\xc2\xa0", "\xe2\x80", "\xe2\x81\x9f", "\xe2\x81\xa0", "\xe3\x80\x80", "\xef\xbb\xbf"};

Failure cannot_judge(const std::string& what, const char* instead) {
  return fail(ErrorCode::kPermissionDenied, what + " could reveal a hidden column", {}, instead);
}

std::string columns_to_name(const Relation& relation) {
  std::vector<std::string> shown = relation.columns;
  std::erase_if(shown,
                [&](const auto& column) { return relation.hidden.contains(folded(column)); });
  if (shown.empty()) return "all columns of " + quote(relation.shown) + " are hidden";
  return fmt::format("name only these columns of '{}': {}", relation.shown, join(shown, ", "));
}

Failure refusal_of(const Exposure& exposure) {
  using enum Exposure::Kind;
  if (exposure.relation == nullptr) {
    return cannot_judge(quote(exposure.name), "do without it, and name the columns that you need");
  }
  const Relation& table = *exposure.relation;
  if (exposure.kind == kOpaque) {
    return fail(ErrorCode::kPermissionDenied, quote(table.shown) + " is hidden",
                "it is made from hidden columns", "query the tables behind it");
  }
  if (exposure.kind == kColumn) {
    return fail(ErrorCode::kPermissionDenied,
                fmt::format("the column '{}.{}' is hidden", table.shown, exposure.name),
                "it can be given a value, but cannot be read, compared or renamed",
                columns_to_name(table) + "; qualify another table's column of that name");
  }
  return fail(ErrorCode::kPermissionDenied, quote(table.shown) + " has hidden columns",
              exposure.kind == kUnclear ? "this use of it could reveal them"
                                        : "a write cannot take its whole rows",
              columns_to_name(table));
}

// Refuses the spellings that the engine might read otherwise than the lexer does.
Result<void> check_spelling(std::string_view text, const Outline& sql, const Dialect& dialect) {
  Lexer lexer(text, dialect);
  while (const auto token = dialect.executable_comments ? lexer.next() : std::nullopt) {
    if (token->kind == Token::Kind::kCommentMark) {
      return cannot_judge("SQL inside a /*! comment", "take it out of the comment");
    }
  }
  for (std::size_t at = 0; at < sql.tokens.size(); ++at) {
    const Token& token = sql.tokens[at];
    const auto holds = [&](std::string_view space) { return contains(token.text, space); };
    const bool is_escaped = token.kind == Token::Kind::kQuotedName && sql.is(at - 1, "&") &&
                            sql.is(at - 2, "U") &&
                            sql.tokens[at - 1].text.end() == token.text.begin();
    if (is_escaped ||
        (token.kind == Token::Kind::kWord && std::ranges::any_of(kWideSpaces, holds))) {
      return cannot_judge("a name with escapes or unusual spaces", "spell it plainly");
    }
  }
  for (const Mention& name : sql.mentions) {
    const Token& token = sql.tokens[name.last];
    const bool goes_on =
        name.last + 1 < sql.tokens.size() && sql.tokens[name.last + 1].kind == Token::Kind::kString;
    if (token.kind == Token::Kind::kString && (goes_on || token.text.front() != '\'')) {
      return cannot_judge("a name that is given as such a string", "spell it plainly");
    }
  }
  return {};
}

Failure refuse_to_lose(const std::string& name) {
  return fail(ErrorCode::kPermissionDenied, quote(name) + " cannot be changed like this here",
              "it tells which other columns hold copies of hidden ones, and those would be shown",
              "ask the user to do this");
}

bool names_any(const Outline& sql, const std::function<bool(const std::string&)>& test) {
  return std::ranges::any_of(sql.mentions, [&](const Mention& each) {
    return !each.parts.empty() && test(each.parts.back());
  });
}

Result<void> check_copiers_stay(const Outline& sql, const Uses& uses, const HiddenColumns& hidden) {
  for (const Mention& name : sql.mentions) {
    if (name.parts.empty() || !hidden.copiers.contains(name.parts.back())) continue;
    const bool is_table = hidden.relations.contains(name.parts.back());
    if (is_table ? sql.is(0, "DROP") && sql.is(1, "TABLE VIEW") : sql.has("DROP ALTER REPLACE")) {
      return refuse_to_lose(name.parts.back());
    }
  }
  if (!sql.has("ALTER") || !sql.has("DROP")) return {};
  for (const Relation& table : uses.relations) {
    const auto is_hidden = [&](const std::string& name) { return table.hidden.contains(name); };
    const bool is_source = hidden.copiers.contains(table.name);
    if ((is_source && (sql.has("CASCADE") || names_any(sql, is_hidden))) ||
        (hidden.referrers.contains(table.name) && sql.has("CONSTRAINT FOREIGN"))) {
      return refuse_to_lose(table.shown);
    }
  }
  return {};
}

// The patterns go by names, so what they name must keep its name and its place.
Result<void> check_stays(const Outline& sql, const Uses& uses, const HiddenColumns& hidden) {
  const auto holds_hidden = [&](const std::string& schema) {
    return std::ranges::any_of(hidden.relations, [&](const auto& each) {
      return each.second.hides() && each.second.schema == schema;
    });
  };
  if (sql.has("SCHEMA") && sql.has("RENAME") && names_any(sql, holds_hidden)) {
    return cannot_judge("renaming this schema", "ask the user to do this");
  }
  if (uses.references.empty() || !sql.has("ALTER")) return {};
  for (std::size_t at = 0; at < sql.tokens.size(); ++at) {
    const bool renames = sql.is(at, "RENAME") && !sql.is(at + 1, "COLUMN CONSTRAINT INDEX KEY") &&
                         (sql.is(at + 1, "TO AS") || !sql.is(at + 2, "TO"));
    if (renames || sql.is(at, kMoveColumns) || (sql.is(at, "SET") && sql.is(at + 1, "SCHEMA")) ||
        (sql.is(at, "CONVERT") && sql.is(at + 1, "PARTITION TABLE")) ||
        (sql.is(at, "DROP") && sql.is(at + 1, "EXPRESSION"))) {
      return cannot_judge("renaming or moving " + quote(uses.references.front().relation->shown),
                          "ask the user to do this");
    }
  }
  return {};
}

Result<void> check_code(std::string_view text, const HiddenColumns& hidden, const Setting& setting);

// PostgreSQL has the code of a DO or a routine in a string.
Result<void> check_bodies(const Outline& sql, const HiddenColumns& hidden, Setting setting) {
  const bool defines = sql.has("CREATE") && sql.has("FUNCTION PROCEDURE");
  const auto is_block = [&](const Mention& each) {
    return sql.is(each.first, "DO") && !sql.is(each.first + 1, "NOTHING UPDATE");
  };
  if (!hidden.dialect.dollar_quotes || !(defines || std::ranges::any_of(sql.mentions, is_block))) {
    return {};
  }
  for (const auto& [name, table] : hidden.row_handlers) {
    if (names_any(sql, [&](const auto& each) { return each == name; }))
      setting.rows.push_back(&table);
  }
  setting.home.reset();
  for (std::size_t at = 1; at < sql.tokens.size(); ++at) {
    const Token& token = sql.tokens[at];
    if (sql.is(at - 1, "LANGUAGE") && !Token{.text = token.unquoted()}.is_one_of("sql plpgsql")) {
      return cannot_judge("code in that language", "write it in SQL or PL/pgSQL");
    }
    const bool is_body =
        sql.is(at - 1, "DO") || sql.is(at - 2, "LANGUAGE") || (defines && sql.is(at - 1, "AS"));
    if (token.kind != Token::Kind::kString || !is_body) continue;
    const bool goes_on = at + 1 < sql.tokens.size() && sql.tokens[at + 1].kind == token.kind;
    const std::size_t tag = token.text.front() == '$' ? token.text.find('$', 1) + 1 : 0;
    if (goes_on || token.text.size() < 2 * tag || (tag == 0 && token.text.front() != '\'')) {
      return cannot_judge("code in such a string", "put it between $$ and $$");
    }
    const std::string body = tag == 0
                                 ? token.spelled()
                                 : std::string(token.text.substr(tag, token.text.size() - 2 * tag));
    TRY(check_code(body, hidden, setting));
  }
  return {};
}

// A new trigger hands its table's rows to routines that may exist already.
Result<void> check_trigger(const Outline& sql, const Uses& uses, const HiddenColumns& hidden) {
  if (uses.references.empty() || !sql.has("EXECUTE") || !sql.has("TRIGGER")) return {};
  for (const auto& [name, body] : hidden.routines) {
    if (!names_any(sql, [&](const auto& each) { return each == name; })) continue;
    TRY(check_code(body, hidden, {.rows = {uses.references.front().relation}}));
  }
  return {};
}

// All but the exposures themselves.
Result<void> check_around(std::string_view text, const Outline& sql, const Uses& uses,
                          const HiddenColumns& hidden, const Setting& setting) {
  TRY(check_spelling(text, sql, hidden.dialect));
  if (builds_sql(sql)) return cannot_judge("SQL that is made from a string", "write it out");
  TRY(check_copiers_stay(sql, uses, hidden));
  TRY(check_stays(sql, uses, hidden));
  TRY(check_trigger(sql, uses, hidden));
  return check_bodies(sql, hidden, setting);
}

Result<void> check_code(std::string_view text, const HiddenColumns& hidden,
                        const Setting& setting) {
  const Outline sql = hidden.outline(text);
  const Uses uses = uses_in(sql, hidden, setting);
  TRY(check_around(text, sql, uses, hidden, setting));
  if (uses.exposures.empty()) return {};
  return refusal_of(uses.exposures.front());
}

bool is_only_about_objects(const Outline& sql) {
  for (std::size_t at = 1; at < sql.tokens.size(); ++at) {
    if (sql.is(at, "SELECT INSERT UPDATE DELETE REPLACE") && !sql.is(0, "GRANT REVOKE"))
      return false;
    if (sql.is(at, "TABLE FROM") && sql.is(at - 1, "(")) return false;
    if (sql.is(at, "PIVOT PIVOT_WIDER")) return false;  // Values become the names of columns.
  }
  return sql.is(0, kOnlyAboutObjects);
}

std::string masked_rows(const Relation& table, std::string_view as_written,
                        const Dialect& dialect) {
  std::vector<std::string> items;
  items.reserve(table.columns.size());
  for (const std::string& column : table.columns) {
    const bool is_hidden = table.hidden.contains(folded(column));
    items.push_back((is_hidden ? quote(kMask) + " AS " : "") + dialect.quote(column));
  }
  return fmt::format("(SELECT {} FROM {})", join(items, ", "), as_written);
}

std::string with_masks(std::string_view text, const Outline& sql, const Uses& uses,
                       const Dialect& dialect) {
  std::string masked;
  const auto* done = text.begin();
  for (const auto& [mention, table] : uses.references) {
    const std::size_t before = mention->first - 1;
    const bool is_source = mention->role == Mention::Role::kSource;
    if (!is_source && !sql.is(before, "TABLE SUMMARIZE")) continue;
    const std::size_t first = sql.is(before, "ONLY") ? before : mention->first;
    const std::string_view name = text_between(sql.tokens[first], sql.tokens[mention->last]);
    const bool is_query = sql.is(before, "TABLE");
    masked.append(done, is_query ? sql.tokens[before].text.begin() : name.begin());
    masked += (is_query ? "SELECT * FROM " : " ") + masked_rows(*table, name, dialect) + " ";
    if (is_query || (is_source && !mention->has_alias)) {
      masked += fmt::format("AS {} ", sql.tokens[mention->last].text);
    }
    done = name.end();
  }
  return masked.append(done, text.end());
}

}  // namespace

Result<std::string> admit(std::string_view statement, Intent intent, const HiddenColumns& hidden) {
  using enum Exposure::Kind;
  const Outline sql = hidden.outline(statement);
  Setting setting;
  if (!sql.has("FUNCTION PROCEDURE TRIGGER MACRO SCHEMA")) setting.home = "";
  Uses uses = uses_in(sql, hidden, setting);
  TRY(check_around(statement, sql, uses, hidden, setting));
  if (is_only_about_objects(sql)) {
    std::erase_if(uses.exposures, [&](const Exposure& each) {
      return each.kind != kCall || (each.at > 0 && sql.is(0, "DROP COMMENT GRANT REVOKE"));
    });
  }
  if (uses.exposures.empty()) return std::string(statement);
  const auto worst = std::ranges::find_if(uses.exposures, [](const Exposure& each) {
    return each.kind != kStar && each.kind != kWholeRow;
  });
  if (worst != uses.exposures.end()) return refusal_of(*worst);
  if (intent == Intent::kWrite) return refusal_of(uses.exposures.front());
  return with_masks(statement, sql, uses, hidden.dialect);
}

Result<void> admit_drop(std::string_view table, const HiddenColumns& hidden) {
  const Relation* relation = hidden.find(table);
  const std::string name = relation == nullptr ? folded(table) : relation->name;
  if (hidden.copiers.contains(name)) return refuse_to_lose(name);
  return {};
}

}  // namespace agents::sql
