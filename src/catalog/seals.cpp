#include "catalog/seals.hpp"

#include <fmt/core.h>
#include <sqlite3.h>

#include <span>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "store/checksum.hpp"

namespace agents::catalog {
namespace {

constexpr std::string_view kSchemaChecksum =
    "(SELECT row_checksum(group_concat(name || tbl_name || coalesce(sql, '') ORDER BY name))"
    " FROM sqlite_schema)";

std::int64_t checksum_of(std::string_view bytes) {
  store::Checksum checksum;
  checksum.add(bytes);
  return checksum.value();
}

void row_checksum(sqlite3_context* call, int count, sqlite3_value** values) {
  const auto sum = without_exceptions([&]() -> Result<std::int64_t> {
    Encoder row;
    for (sqlite3_value* value : std::span(values, static_cast<std::size_t>(count))) {
      row.choice(sqlite3_value_type(value));
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
      row.text({bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))});
    }
    return checksum_of(row.bytes());
  });
  if (sum) {
    sqlite3_result_int64(call, *sum);
  } else {
    sqlite3_result_error_nomem(call);
  }
}

// These two give SQL. A seal's key is the table, the owner and the part, with spaces between.
std::string seal_key(const Table& table, std::string_view row) {
  return fmt::format("'{} ' || quote({}.{}) || ' '{}", table.name, row, table.owner,
                     table.part.empty() ? "" : fmt::format(" || {}.{}", row, table.part));
}

std::string seal_of(const Table& table, std::string_view row) {
  const std::string prefix = fmt::format("{}.", row);
  if (table.columns.empty()) return "0";
  return "row_checksum(" + prefix + replace_all(table.columns, ", ", ", " + prefix) + ")";
}

std::string sealing_script(const Table& table, std::size_t kind) {
  return fmt::format(
      R"sql(
    INSERT INTO seals SELECT {key}, {seal} FROM {name};
    CREATE TRIGGER {name}_inserted AFTER INSERT ON {name} BEGIN
      SELECT {changed}({kind}, new.{owner}, true);
      DELETE FROM seals WHERE key = {new_key};
      INSERT INTO seals VALUES ({new_key}, {new_seal});
    END;
    CREATE TRIGGER {name}_updated AFTER UPDATE ON {name} WHEN {old_seal} <> {new_seal} BEGIN
      SELECT {changed}({kind}, new.{owner},
                       {old_seal} IS (SELECT checksum FROM seals WHERE key = {old_key}));
      UPDATE seals SET checksum = {new_seal} WHERE key = {old_key};
    END;
    CREATE TRIGGER {name}_deleted AFTER DELETE ON {name} BEGIN
      SELECT {changed}({kind}, old.{owner}, true);
      DELETE FROM seals WHERE key = {old_key};
    END;)sql",
      fmt::arg("name", table.name), fmt::arg("owner", table.owner),
      fmt::arg("changed", kRowChanged), fmt::arg("kind", kind),
      fmt::arg("key", seal_key(table, table.name)), fmt::arg("seal", seal_of(table, table.name)),
      fmt::arg("old_key", seal_key(table, "old")), fmt::arg("old_seal", seal_of(table, "old")),
      fmt::arg("new_key", seal_key(table, "new")), fmt::arg("new_seal", seal_of(table, "new")));
}

Result<void> check_structure_and_rows(const sqlite_api::Database& database) {
  std::string verdict = TRY(database.text("PRAGMA integrity_check(1)"));
  if (verdict != "ok") return damaged_catalog(std::move(verdict));
  if (TRY(database.integer(fmt::format("SELECT checksum = {} FROM seals WHERE key = 'schema'",
                                       kSchemaChecksum))) != 1) {
    return damaged_catalog("the definition of a table is changed");
  }
  for (std::size_t kind = 0; kind < kRecordKinds.size(); ++kind) {
    for (const Table* table : tables_of(kind)) TRY(check_table(database, *table));
  }
  // These also show most of what was lost before the rows had seals.
  if (TRY(database.integer("SELECT EXISTS (SELECT 1 FROM pragma_foreign_key_check) OR EXISTS"
                           " (SELECT 1 FROM checkpoints"
                           "  WHERE sequence NOT IN (SELECT checkpoint FROM members))")) == 0) {
    return {};
  }
  return damaged_catalog("a record that others refer to is missing");
}

}  // namespace

Result<void> define_row_checksum(const sqlite_api::Database& database) {
  if (sqlite3_create_function(database.handle(), "row_checksum", -1,
                              SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                              row_checksum, nullptr, nullptr) == SQLITE_OK) {
    return {};
  }
  return sqlite_api::last_error(database.handle());
}

bool has_seals(const sqlite_api::Database& database) {
  return database.prepare("SELECT 1 FROM seals").has_value();
}

Result<void> add_seals(const sqlite_api::Database& database) {
  TRY(database.run(
      "CREATE TABLE seals (key TEXT PRIMARY KEY, checksum INTEGER NOT NULL) WITHOUT ROWID"));
  for (std::size_t kind = 0; kind < kRecordKinds.size(); ++kind) {
    for (const Table* table : tables_of(kind))
      TRY(database.run_script(sealing_script(*table, kind)));
  }
  return database.run(fmt::format("INSERT INTO seals VALUES ('schema', {})", kSchemaChecksum));
}

Result<bool> matches_seals(const sqlite_api::Database& database, const Table& table,
                           const sqlite_api::Parameter& owner) {
  const bool all = std::holds_alternative<std::nullptr_t>(owner);
  const std::string start = fmt::format("'{}'{}", table.name, all ? "" : " || ' ' || quote(?1)");
  return TRY(database.integer(
             fmt::format(
                 "SELECT total(checksum IS NOT {0}) = 0 AND count(*) ="
                 "  (SELECT count(*) FROM seals WHERE key >= {1} || ' ' AND key < {1} || '!')"
                 " FROM {2} LEFT JOIN seals ON key = {3} WHERE {4}",
                 seal_of(table, table.name), start, table.name, seal_key(table, table.name),
                 all ? "?1 IS NULL" : fmt::format("{}.{} = ?1", table.name, table.owner)),
             {owner})) == 1;
}

Result<void> check_table(const sqlite_api::Database& database, const Table& table) {
  if (TRY(matches_seals(database, table))) return {};
  return damaged_catalog(fmt::format("a record of its {} is changed or missing", table.name));
}

Result<void> check_whole_file(const sqlite_api::Database& database) {
  return check_structure_and_rows(database).map_error([](Error error) {
    if (!error.hint.empty()) return error;
    return damaged_catalog(std::move(error.message)).value();
  });
}

std::string with_seal(std::string_view bytes) {
  return Encoder().text(bytes).number(static_cast<std::uint64_t>(checksum_of(bytes))).take();
}

std::optional<std::string> without_seal(std::string_view sealed) {
  const std::string_view bytes = Decoder(sealed).text();
  if (with_seal(bytes) != sealed) return std::nullopt;
  return std::string(bytes);
}

Failure damaged_catalog(std::string cause) {
  return fail(ErrorCode::kDamaged, "the catalog is damaged", std::move(cause), kRepairHint);
}

}  // namespace agents::catalog
