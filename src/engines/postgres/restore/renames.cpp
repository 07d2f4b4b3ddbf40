#include "engines/postgres/restore/renames.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/table_parts.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// How the statement that alters it begins, its word for renaming, its name and its schema.
constexpr const char* kPresentName = R"sql(
  SELECT 'ALTER ' || CASE relkind WHEN 'i' THEN 'INDEX ' ELSE 'TABLE ' END || c.oid::regclass, 'RENAME', relname,
         CASE WHEN relkind NOT IN ('i', 'I') THEN nspname END
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = $1 AND $2 = 'relation'
  UNION ALL SELECT 'ALTER TYPE ' || t.oid::regtype, 'RENAME', typname, nspname
  FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace WHERE t.oid = $1 AND $2 = 'type'
  UNION ALL SELECT 'ALTER SCHEMA ' || quote_ident(nspname), 'RENAME', nspname, NULL
  FROM pg_namespace WHERE oid = $1 AND $2 = 'schema'
  UNION ALL SELECT 'ALTER TABLE ' || conrelid::regclass, 'RENAME CONSTRAINT ' || quote_ident(conname), conname, NULL
  FROM pg_constraint WHERE oid = $1 AND $2 = 'constraint')sql";

// Empty if it is not renamed here.
std::string catalog_of(const Entry& entry) {
  if (entry.oid == 0) return {};
  if (entry.type == "SCHEMA") return "schema";
  if (entry.type == "TYPE" || entry.type == "DOMAIN") return "type";
  if (entry.type == "CONSTRAINT" || entry.type == "FK CONSTRAINT") return "constraint";
  const bool is_relation = entry.type == "TABLE" || entry.type == "INDEX" ||
                           entry.type == "SEQUENCE" || entry.type.ends_with("VIEW");
  return is_relation ? "relation" : "";
}

// A constraint's tag begins with its table's name.
std::string bare_name(const Entry& entry) {
  if (catalog_of(entry) != "constraint") return entry.tag;
  const std::vector<sql::Token> drop = sql::tokenize(entry.drop, kDialect);
  return drop.at(drop.size() - 2).spelled();
}

bool look_alike(const Entry& one, const Entry& other) {
  const auto shape = [](const TableParts::Column& column) {
    return std::pair(column.name, column.type);
  };
  const auto ones = TableParts::of(one);
  const auto others = TableParts::of(other);
  return ones && others && std::ranges::equal(ones->columns, others->columns, {}, shape, shape);
}

class Renamer {
 public:
  Renamer(const Stage& stage, const Capture& present)
      : stage_(stage), present_(present), entries_(stage.wanted.without_spared(present.entries)) {
    for (const Entry& entry : entries_) {
      by_identity_[entry.identity()] = &entry;
      if (!catalog_of(entry).empty()) by_oid_[{entry.type, entry.oid}] = &entry;
      if (entry.type == "TABLE") unwanted_.insert(&entry);
    }
    for (const Entry& wanted : stage.wanted.entries) {
      if (wanted.type != "TABLE") continue;
      wanted_oids_.insert(wanted.oid);
      unwanted_.erase(by_identity_[wanted.identity()]);
    }
    std::erase_if(unwanted_, [&](const Entry* table) { return wanted_oids_.contains(table->oid); });
  }

  Result<bool> run() {
    std::vector<std::pair<const Entry*, const Entry*>> pairs;  // The present's, and the target's.
    for (const Entry& wanted : stage_.wanted.entries) {
      const Entry* now = counterpart_of(wanted);
      if (now != nullptr && now->create != wanted.create) pairs.emplace_back(now, &wanted);
    }
    std::ranges::stable_sort(pairs, {}, [](const auto& pair) {
      return std::pair(pair.first->type != "SCHEMA", pair.first->type != "TABLE");
    });
    for (const auto& [now, wanted] : pairs) {
      const Entry* holder = by_identity_[wanted->identity()];
      if (holder != nullptr && holder != now)
        TRY(rename(*holder, fmt::format("agents_old_{}", holder->oid), ""));
    }
    for (const auto& [now, wanted] : pairs) {
      if (by_identity_[wanted->identity()] != now)
        TRY(rename(*now, bare_name(*wanted), wanted->schema));
      if (now->type == "TABLE") TRY(rename_columns(*now, *wanted));
      if (now->type == "TYPE" && now->oid == wanted->oid) TRY(rename_labels(*now, *wanted));
    }
    return renamed_;
  }

 private:
  const Entry* counterpart_of(const Entry& wanted) {
    if (const auto found = by_oid_.find({wanted.type, wanted.oid}); found != by_oid_.end())
      return found->second;
    if (wanted.type != "TABLE") return nullptr;
    const Entry* namesake = by_identity_[wanted.identity()];
    if (namesake != nullptr) return wanted_oids_.contains(namesake->oid) ? nullptr : namesake;
    return stage_.is_target_elsewhere(present_) ? take_double(wanted) : nullptr;
  }

  // A sandbox has ids of its own.
  const Entry* take_double(const Entry& wanted) {
    const auto found = std::ranges::find_if(unwanted_, [&](const Entry* table) {
      return !is_kept(*table) && look_alike(*table, wanted);
    });
    return found == unwanted_.end() ? nullptr : unwanted_.extract(found).value();
  }

  bool is_kept(const Entry& table) const {
    const rows::Table* rows = present_.table(name_of(table));
    return rows != nullptr && rows->excluded;
  }

  Result<void> attempt(const std::string& statement) {
    auto done = stage_.link.attempt(statement);
    renamed_ = renamed_ || done;
    if (!done && !is_refusal(done.error())) return done;
    return stage_.budget.step();
  }

  // Each rename may have changed the names of others, so the server is asked.
  Result<void> rename(const Entry& entry, const std::string& name, const std::string& schema) {
    const Record key = {std::to_string(entry.oid), catalog_of(entry)};
    for (const Record& now : TRY(stage_.link.query(kPresentName, key))) {
      if (schema.empty() || now[3].empty() || now[3] == schema) continue;
      TRY(attempt(fmt::format("{} SET SCHEMA {}", now[0], kDialect.quote(schema))));
    }
    for (const Record& now : TRY(stage_.link.query(kPresentName, key))) {
      if (now[2] != name)
        TRY(attempt(fmt::format("{} {} TO {}", now[0], now[1], kDialect.quote(name))));
    }
    return {};
  }

  // A wrong guess only costs updates, unless the rows are in no checkpoint. Then the table's shape
  // must prove it.
  Result<void> rename_columns(const Entry& table, const Entry& wanted) {
    const auto now = TableParts::of(table);
    const auto then = TableParts::of(wanted);
    const rows::Table* rows = present_.table(name_of(table));
    const rows::Table* wanted_rows = stage_.target.table(name_of(wanted));
    const bool is_guarded =
        rows != nullptr && wanted_rows != nullptr && (rows->excluded || wanted_rows->excluded);
    if (!now || !then || (is_guarded && rows->note != wanted_rows->note)) return {};
    auto column = now->columns.begin();
    for (const TableParts::Column& missing : then->columns) {
      if (const TableParts::Column* same = now->column(missing.name)) {
        column = now->columns.begin() + (same - now->columns.data()) + 1;
      } else if (column != now->columns.end() && then->column(column->name) == nullptr &&
                 column->type == missing.type) {
        TRY(attempt(fmt::format("ALTER TABLE {} RENAME {} TO {}", then->name, (column++)->name,
                                missing.name)));
      }
    }
    return {};
  }

  Result<void> rename_labels(const Entry& type, const Entry& wanted) {
    const ddl::TableText now = ddl::parse_table(type.create);
    const ddl::TableText then = ddl::parse_table(wanted.create);
    if (!then.head.ends_with(" AS ENUM ") || now.items.size() != then.items.size()) return {};
    for (std::size_t i = 0; i < now.items.size(); ++i) {
      if (now.items[i] == then.items[i]) continue;
      TRY(attempt(fmt::format("ALTER TYPE {} RENAME VALUE {} TO {}",
                              qualified_name(wanted.schema, wanted.tag), now.items[i],
                              then.items[i])));
    }
    return {};
  }

  const Stage& stage_;
  const Capture& present_;
  Entries entries_;
  std::map<std::string, const Entry*> by_identity_;
  std::map<std::pair<std::string, std::uint64_t>, const Entry*> by_oid_;
  std::set<std::uint64_t> wanted_oids_;  // Of the target's tables.
  std::set<const Entry*> unwanted_;      // The tables that the target has by neither name nor id.
  bool renamed_ = false;
};

}  // namespace

Result<bool> take_back_renames(const Stage& stage, const Capture& present) {
  return Renamer(stage, present).run();
}

}  // namespace agents::engines::postgres
