#include "base/errors.hpp"
#include "catalog/catalog.hpp"
#include "catalog/seals.hpp"

namespace agents::catalog {

Result<void> Catalog::add_operation(Operation& operation) const {
  operation.id = new_id();
  operation.after_id = new_id();
  operation.outside_id = new_id();
  operation.created_ms = now_ms();
  operation.number = TRY(database_.integer(
      "INSERT INTO operations VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number",
      {operation.before, operation.id, operation.after_id, operation.outside_id,
       operation.created_ms, operation.command, operation.session, operation.prompt,
       std::int64_t{operation.isolated ? 1 : 0}}));
  return {};
}

Result<void> Catalog::set_isolated(std::int64_t operation) const {
  return change("UPDATE operations SET isolated = 1 WHERE number = ?", {operation});
}

Result<void> Catalog::relabel(const Operation& operation) const {
  return change("UPDATE operations SET command = ?, session = ? WHERE number = ?",
                {operation.command, operation.session, operation.number});
}

Result<std::optional<Operation>> Catalog::operation(std::int64_t number) const {
  std::vector<Operation> found = TRY(select_operations("number = ?", {number}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Result<std::vector<Operation>> Catalog::operations(const OperationFilter& filter) const {
  if (unsealed_) return Failure(*unsealed_);
  // Each form has an index to go by.
  const char* condition = "?1 = ?2 AND number < ?3";
  if (!filter.session.empty()) {
    condition =
        "session = ?2 AND number < ?3 AND (?1 = '' OR"
        " EXISTS (SELECT 1 FROM steps WHERE operation = number AND resource_id = ?1))";
  } else if (!filter.resource_id.empty()) {
    condition =
        "?2 = '' AND number IN (SELECT operation FROM steps"
        " WHERE resource_id = ?1 AND operation < ?3 ORDER BY operation DESC LIMIT ?4)";
  }
  return select_operations(std::string(condition) + " ORDER BY number DESC LIMIT ?4",
                           {filter.resource_id, filter.session, filter.below, filter.limit});
}

Result<std::vector<Operation>> Catalog::operations_named(std::string_view id_prefix) const {
  if (unsealed_) return {};
  return select_operations(
      "(id >= ?1 AND id < ?1 || 'g') OR (after_id >= ?1 AND after_id < ?1 || 'g') OR"
      " (outside_id >= ?1 AND outside_id < ?1 || 'g')",
      {id_prefix});
}

Result<std::optional<std::string>> Catalog::summary(std::string_view step_id,
                                                    std::string_view resource_id) const {
  auto row = TRY(database_.prepare(
      "SELECT summary FROM summaries WHERE step = ? AND resource_id = ?", {step_id, resource_id}));
  if (!TRY(row.step())) return std::nullopt;
  return without_seal(row.view(0));
}

Result<void> Catalog::set_summary(std::int64_t operation, std::string_view step_id,
                                  std::string_view resource_id, std::string_view bytes) const {
  return database_.run("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?, ?)",
                       {operation, step_id, resource_id, sqlite_api::Blob{with_seal(bytes)}});
}

Result<std::vector<Operation>> Catalog::select_operations(std::string_view condition,
                                                          sqlite_api::Parameters parameters) const {
  std::vector<Operation> operations;
  auto row = TRY(
      database_.prepare("SELECT * FROM operations WHERE " + std::string(condition), parameters));
  while (TRY(row.step())) {
    operations.push_back({.number = row.integer(0),
                          .before = row.text(1),
                          .id = row.text(2),
                          .after_id = row.text(3),
                          .outside_id = row.text(4),
                          .created_ms = row.integer(5),
                          .command = row.text(6),
                          .session = row.text(7),
                          .prompt = row.text(8),
                          .isolated = row.integer(9) != 0});
  }
  return operations;
}

}  // namespace agents::catalog
