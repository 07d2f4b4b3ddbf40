// SQLite has no checksums: a flipped bit can change a row or hide it, and leave the file sound. So
// triggers keep a checksum of each row, its seal, in another table, and each vouches for the other.

#include <fmt/core.h>
#include <sqlite3.h>

#include <array>
#include <span>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "catalog/catalog.hpp"
#include "store/checksum.hpp"

namespace agents::catalog {
namespace {

// The key of a seal is the table, the `owner` column and the `part` column, with spaces between.
// In the columns, `@` stands for the row.
struct SealedTable {
  std::string_view name;
  std::string_view owner;
  std::string_view part;
  std::string_view columns;

  std::string key_of(std::string_view row) const {
    return replace_all(fmt::format("'{} ' || {} || ' ' || {}", name, owner, part), "@", row);
  }
  std::string checksum_of(std::string_view row) const {
    return replace_all(fmt::format("row_checksum({})", columns), "@", row);
  }
};

constexpr SealedTable kTypes = {"types", "@.name", "''", "@.definition"};
constexpr SealedTable kResources = {"resources", "@.id", "''",
                                    "@.name, @.type, @.settings, @.sandbox_of, @.sandbox_base"};
constexpr SealedTable kCheckpoints = {
    "checkpoints", "@.sequence", "@.id",
    "@.created_ms, @.automatic, @.message, @.stored_bytes, @.origin"};
constexpr SealedTable kMembers = {"members", "@.checkpoint", "@.resource_id",
                                  "@.name, @.type, @.handler, @.location, @.scope, @.manifest"};
constexpr SealedTable kSteps = {
    "steps", "@.operation", "@.resource_id",
    "@.kind, @.before, @.target, @.finish_command, @.state, @.after, @.previous, @.ended"};
constexpr SealedTable kOperations = {"operations", "@.number", "''",
                                     "@.before, @.id, @.after_id, @.outside_id, @.created_ms,"
                                     " @.command, @.session, @.prompt, @.isolated"};
constexpr SealedTable kProjects = {"projects", "@.name", "''", "@.root, @.applied, @.max_size"};
constexpr SealedTable kRemotes = {"remotes", "@.name", "''", "@.settings"};
constexpr std::array kSealedTables = {kTypes, kResources,  kCheckpoints, kMembers,
                                      kSteps, kOperations, kProjects,    kRemotes};

void row_checksum(sqlite3_context* call, int count, sqlite3_value** values) {
  const auto sum = without_exceptions([&]() -> Result<std::int64_t> {
    Encoder row;
    for (sqlite3_value* value : std::span(values, static_cast<std::size_t>(count))) {
      row.choice(sqlite3_value_type(value));
      const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
      row.text({bytes, static_cast<std::size_t>(sqlite3_value_bytes(value))});
    }
    store::Checksum checksum;
    checksum.add(row.bytes());
    return checksum.value();
  });
  if (sum) {
    sqlite3_result_int64(call, *sum);
  } else {
    sqlite3_result_error_nomem(call);
  }
}

// A program without row_checksum(), such as an older release that is still running, cannot write.
std::string sealing_script(const SealedTable& table) {
  return fmt::format(R"sql(
    INSERT INTO seals SELECT {key}, {checksum} FROM {name};
    CREATE TRIGGER {name}_inserted AFTER INSERT ON {name} BEGIN {seal} END;
    CREATE TRIGGER {name}_updated AFTER UPDATE ON {name} BEGIN {seal} END;
    CREATE TRIGGER {name}_deleted AFTER DELETE ON {name} BEGIN
      DELETE FROM seals WHERE key = {old_key};
    END;)sql",
                     fmt::arg("name", table.name), fmt::arg("key", table.key_of(table.name)),
                     fmt::arg("checksum", table.checksum_of(table.name)),
                     fmt::arg("old_key", table.key_of("old")),
                     fmt::arg("seal", fmt::format("DELETE FROM seals WHERE key = {0};"
                                                  " INSERT INTO seals VALUES ({0}, {1});",
                                                  table.key_of("new"), table.checksum_of("new"))));
}

// Whether the rows and the seals are the same: those of one owner, or all.
Result<bool> matches_seals(const sqlite_api::Database& database, const SealedTable& table,
                           const sqlite_api::Parameter& owner = nullptr) {
  const bool all = std::holds_alternative<std::nullptr_t>(owner);
  const std::string start = fmt::format("'{}'{}", table.name, all ? "" : " || ' ' || ?1");
  return TRY(database.integer(
             fmt::format(
                 "SELECT total(checksum IS NOT {0}) = 0 AND count(*) ="
                 "  (SELECT count(*) FROM seals WHERE key >= {1} || ' ' AND key < {1} || '!')"
                 " FROM {2} LEFT JOIN seals ON key = {3} WHERE {4}",
                 table.checksum_of(table.name), start, table.name, table.key_of(table.name),
                 all ? "?1 IS NULL" : replace_all(table.owner, "@", table.name) + " = ?1"),
             {owner})) == 1;
}

Failure damaged_catalog(std::string cause) {
  return fail(ErrorCode::kDamaged, "the catalog is damaged", std::move(cause), kRepairHint);
}

Result<void> check_table(const sqlite_api::Database& database, const SealedTable& table) {
  if (TRY(matches_seals(database, table))) return {};
  return damaged_catalog(fmt::format("a record of its {} is changed or missing", table.name));
}

}  // namespace

Result<void> Catalog::keep_seals() const {
  if (sqlite3_create_function(database_.handle(), "row_checksum", -1,
                              SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                              row_checksum, nullptr, nullptr) != SQLITE_OK) {
    return sqlite_api::last_error(database_.handle());
  }
  const auto has_seals = [&] { return database_.prepare("SELECT 1 FROM seals").has_value(); };
  if (has_seals()) return {};
  return transaction([&]() -> Result<void> {
    if (has_seals()) return {};
    TRY(add_operations());
    TRY(database_.run(
        "CREATE TABLE seals (key TEXT PRIMARY KEY, checksum INTEGER NOT NULL) WITHOUT ROWID"));
    for (const SealedTable& table : kSealedTables) TRY(database_.run_script(sealing_script(table)));
    return {};
  });
}

Result<void> Catalog::check_integrity() const {
  if (unsealed_) return Failure(*unsealed_);
  const auto check_all = [&]() -> Result<void> {
    std::string verdict = TRY(database_.text("PRAGMA integrity_check(1)"));
    if (verdict != "ok") return damaged_catalog(std::move(verdict));
    for (const SealedTable& table : kSealedTables) TRY(check_table(database_, table));
    // These also show most of what was lost before the rows had seals.
    if (TRY(database_.integer("SELECT EXISTS (SELECT 1 FROM pragma_foreign_key_check) OR EXISTS"
                              " (SELECT 1 FROM checkpoints"
                              "  WHERE sequence NOT IN (SELECT checkpoint FROM members))")) == 0) {
      return {};
    }
    return damaged_catalog("a record that others refer to is missing");
  };
  return check_all().map_error([](Error error) {
    if (!error.hint.empty()) return error;
    return damaged_catalog(std::move(error.message)).value();
  });
}

Result<void> Catalog::check_resources() const {
  if (unsealed_) return Failure(*unsealed_);
  TRY(check_table(database_, kRemotes));
  return check_table(database_, kResources);
}

Result<void> Catalog::check_types() const {
  if (unsealed_) return {};
  return check_table(database_, kTypes);
}

Result<void> Catalog::check(const ResourceRecord& resource) const {
  if (unsealed_) return {};
  if (TRY(matches_seals(database_, kResources, resource.id))) return {};
  return fail(ErrorCode::kDamaged,
              "the catalog's record of " + quote(resource.name) + " is damaged", {},
              "remove the resource and add it again, or " + std::string(kRepairHint));
}

Result<void> Catalog::check(const Checkpoint& checkpoint) const {
  if (unsealed_) return {};
  // Its time and its message may be wrong, and it still restores. It may also just have gone.
  const bool is_misnamed =
      TRY(database_.integer("SELECT count(*) FROM checkpoints WHERE sequence = ?1 AND NOT EXISTS"
                            " (SELECT 1 FROM seals WHERE key = 'checkpoints ' || ?1 || ' ' || ?2)",
                            {checkpoint.sequence, checkpoint.id})) != 0;
  if (!is_misnamed && TRY(matches_seals(database_, kMembers, checkpoint.sequence))) return {};
  return fail(ErrorCode::kDamaged,
              "the catalog's record of checkpoint " + checkpoint.id + " is damaged", {},
              "use another checkpoint, or " + std::string(kRepairHint));
}

Result<void> Catalog::check(const Operation& operation) const {
  if (TRY(matches_seals(database_, kOperations, operation.number)) &&
      TRY(matches_seals(database_, kSteps, operation.number))) {
    return {};
  }
  return fail(ErrorCode::kDamaged, "the catalog's record of step " + operation.id + " is damaged",
              {}, "roll back to a checkpoint instead, or " + std::string(kRepairHint));
}

}  // namespace agents::catalog
