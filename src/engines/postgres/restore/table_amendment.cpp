#include "engines/postgres/restore/table_amendment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/table_parts.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using Column = TableParts::Column;

// "a='1', b='2'" gives "a, b".
std::string option_names(std::string_view options) {
  std::string names;
  bool in_value = false;
  for (const sql::Token& token : sql::tokenize(options, kDialect)) {
    in_value = token.is("=") || (in_value && !token.is(","));
    if (!in_value) names += token.text;
  }
  return names;
}

// Before version 16 there is no word for a type's own storage. A wrong guess shows in the
// read-back.
std::string_view usual_storage(const Column* column) {
  const bool is_main = column != nullptr && (column->type.starts_with("numeric") ||
                                             column->type == "inet" || column->type == "cidr");
  return is_main ? "MAIN" : "EXTENDED";
}

// For one of TableParts::statements. Empty if it is of an unknown kind.
std::string reversal_of(std::string_view statement, const TableParts& table) {
  const std::vector<sql::Token> tokens = sql::tokenize(statement, kDialect);
  const auto replacing = [&](ddl::Words words, std::string_view with) {
    const std::size_t at = ddl::find(tokens, words);
    return at == tokens.size() ? "" : fmt::format("{} {}", ddl::text_of(tokens, 0, at), with);
  };
  const std::size_t set = ddl::find(tokens, {"SET"});
  const Column* column = set < tokens.size() ? table.column(tokens[set - 1].text) : nullptr;
  return replacing({"SET", "STATISTICS"}, "SET STATISTICS -1") +
         replacing({"SET", "STORAGE"}, fmt::format("SET STORAGE {}", usual_storage(column))) +
         replacing({"SET", "COMPRESSION"}, "SET COMPRESSION default") +
         replacing(
             {"SET", "("},
             "RESET (" + option_names(ddl::text_of(tokens, set + 2, tokens.size() - 1)) + ")") +
         replacing({"SET", "NOT", "NULL"}, "DROP NOT NULL") +
         replacing({"REPLICA", "IDENTITY"}, "REPLICA IDENTITY DEFAULT") +
         replacing({"FORCE", "ROW"}, "NO FORCE ROW LEVEL SECURITY");
}

class TableAmender {
 public:
  TableAmender(TableParts now, TableParts then, ColumnRights rights)
      : now_(std::move(now)), then_(std::move(then)), rights_(rights) {}

  std::optional<Amendment> run() {
    if (now_.lineage != then_.lineage) return std::nullopt;
    take_away(now_.checks, then_.checks, [&](std::string_view check) {
      steps_.undo.push_back(alter("DROP CONSTRAINT {}", sql::tokenize(check, kDialect)[1].text));
    });
    take_away(now_.statements, then_.statements, [&](std::string_view statement) {
      steps_.undo.push_back(reversal_of(statement, now_));
    });
    if (!amend_columns() || std::ranges::count(steps_.undo, "") > 0) return std::nullopt;
    take_away(then_.checks, now_.checks,
              [&](std::string_view check) { steps_.after_rows.push_back(alter("ADD {}", check)); });
    take_away(then_.statements, now_.statements, [&](std::string_view statement) {
      (statement.ends_with("NOT NULL") ? steps_.after_rows : steps_.before_rows)
          .emplace_back(statement);
    });
    if (now_.options != then_.options) {
      if (!now_.options.empty())
        steps_.undo.push_back(alter("RESET ({})", option_names(now_.options)));
      if (!then_.options.empty()) steps_.before_rows.push_back(alter("SET ({})", then_.options));
    }
    if (now_.is_unlogged != then_.is_unlogged) {
      steps_.before_rows.push_back(alter("SET {}", then_.is_unlogged ? "UNLOGGED" : "LOGGED"));
    }
    return std::move(steps_);
  }

 private:
  static void take_away(const std::vector<std::string_view>& all,
                        const std::vector<std::string_view>& others,
                        const std::function<void(std::string_view)>& take_rest) {
    for (const std::string_view each : all) {
      if (std::ranges::count(others, each) == 0) take_rest(each);
    }
  }

  template <class... Parts>
  std::string alter(fmt::format_string<Parts...> action, Parts&&... parts) const {
    return fmt::format("ALTER TABLE {} {}", now_.name,
                       fmt::format(action, std::forward<Parts>(parts)...));
  }

  // A child has a default of its own.
  std::string alter_default(const Column& column, std::string_view action) const {
    return fmt::format("ALTER TABLE ONLY {} ALTER {} {}", now_.name, column.name, action);
  }

  // A generated column may use an earlier one, so they go from the last.
  bool amend_columns() {
    std::vector<const Column*> staying;
    for (const Column& column : std::views::reverse(now_.columns)) {
      if (then_.column(column.name) != nullptr) {
        staying.insert(staying.begin(), &column);
      } else if (rights_.may_drop) {
        steps_.undo.push_back(alter("DROP COLUMN {}", column.name));
      } else {
        return false;
      }
    }
    for (std::size_t i = 0; i < then_.columns.size(); ++i) {
      const Column& wanted = then_.columns[i];
      if (!(i < staying.size() ? amend_column(*staying[i], wanted) : add_column(wanted)))
        return false;
    }
    return true;
  }

  bool add_column(const Column& wanted) {
    if (!rights_.may_add) return false;
    if (!rights_.follows_parent) {
      steps_.before_rows.push_back(alter("ADD COLUMN {} {} {} {}", wanted.name, wanted.type,
                                         wanted.collation, wanted.generation));
    }
    return amend_column({wanted.name, wanted.type, {}, wanted.generation, {}, wanted.collation},
                        wanted);
  }

  bool amend_column(const Column& column, const Column& wanted) {
    const bool retypes = column.type != wanted.type || column.collation != wanted.collation;
    if (column.name != wanted.name || column.generation != wanted.generation ||
        (retypes && !rights_.may_retype))
      return false;
    if (retypes && !rights_.follows_parent) {
      steps_.before_rows.push_back(alter("ALTER {0} TYPE {1} {2} USING {0}::{1}", wanted.name,
                                         wanted.type, wanted.collation));
    }
    if (retypes || column.value != wanted.value) {
      if (!column.value.empty()) steps_.undo.push_back(alter_default(column, "DROP DEFAULT"));
      if (!wanted.value.empty())
        steps_.before_rows.push_back(alter_default(wanted, "SET " + std::string(wanted.value)));
    }
    if (column.not_null == wanted.not_null) return true;
    if (!column.not_null.empty())
      steps_.undo.push_back(alter("ALTER {} DROP NOT NULL", column.name));
    if (wanted.not_null.empty()) return true;
    // From version 18 it is a constraint, which may have a name.
    steps_.after_rows.push_back(wanted.not_null == "NOT NULL"
                                    ? alter("ALTER {} SET NOT NULL", wanted.name)
                                    : alter("ADD {} {}", wanted.not_null, wanted.name));
    return true;
  }

  TableParts now_;
  TableParts then_;
  ColumnRights rights_;
  Amendment steps_;
};

}  // namespace

std::optional<Amendment> amend_table(const Entry& present, const Entry& target,
                                     ColumnRights rights) {
  const auto now = TableParts::of(present);
  const auto then = TableParts::of(target);
  if (!now || !then || !is_stored_alike(present, target)) return std::nullopt;
  return TableAmender(*now, *then, rights).run();
}

std::optional<Amendment> refit_table(const Entry& present, const Entry& target) {
  const auto now = TableParts::of(present);
  const auto then = TableParts::of(target);
  if (!now || !then || !is_stored_alike(present, target)) return std::nullopt;
  const TableParts bare{.name = now->name, .is_unlogged = now->is_unlogged};
  auto down = TableAmender(*now, bare, {}).run();
  auto up = TableAmender(bare, *then, {}).run();
  if (!down || !up) return std::nullopt;
  down->undo.insert(down->undo.begin(), fmt::format("TRUNCATE ONLY {}", now->name));
  std::ranges::move(up->after_rows, std::back_inserter(up->before_rows));
  return Amendment{std::move(down->undo), std::move(up->before_rows)};
}

}  // namespace agents::engines::postgres
