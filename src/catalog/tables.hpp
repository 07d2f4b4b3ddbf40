#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

// The tables whose rows have seals, and are in the ledger.
namespace agents::catalog {

// The rows of one owner make one record.
struct Table {
  std::string_view name;
  std::string_view owner;
  std::string_view part;     // With the owner it names a row. Empty if that is enough.
  std::string_view columns;  // The others, with ", " between.
};

inline constexpr Table kTypes = {"types", "name", "", "definition"};
inline constexpr Table kResources = {"resources", "id", "",
                                     "name, type, settings, sandbox_of, sandbox_base"};
inline constexpr Table kRemotes = {"remotes", "name", "", "settings"};
inline constexpr Table kProjects = {"projects", "root", "", "name, applied, max_size"};
inline constexpr Table kClients = {"clients", "root", "name", ""};
inline constexpr Table kCheckpoints = {"checkpoints", "sequence", "id",
                                       "created_ms, automatic, message, stored_bytes, origin"};
inline constexpr Table kMembers = {"members", "checkpoint", "resource_id",
                                   "name, type, handler, location, scope, manifest"};
inline constexpr Table kOperations = {
    "operations", "number", "",
    "before, id, after_id, outside_id, created_ms, command, session, prompt, isolated"};
inline constexpr Table kSteps = {
    "steps", "operation", "resource_id",
    "kind, before, target, finish_command, state, after, previous, ended"};

// The tables of each kind of record. Its place in this list is the kind's number in the ledger.
using RecordKind = std::array<const Table*, 2>;
inline constexpr std::array<RecordKind, 6> kRecordKinds = {{{&kTypes},
                                                            {&kResources},
                                                            {&kRemotes},
                                                            {&kProjects, &kClients},
                                                            {&kCheckpoints, &kMembers},
                                                            {&kOperations, &kSteps}}};

[[nodiscard]] std::vector<const Table*> tables_of(std::size_t kind);
// The owner, the part and the others.
[[nodiscard]] std::vector<std::string> columns_of(const Table& table);

}  // namespace agents::catalog
