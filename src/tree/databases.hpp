#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "engines/engine.hpp"
#include "tree/entry.hpp"

// Database files inside a tree are their engines' business.
namespace agents::tree {

// Null if the file is no database.
[[nodiscard]] const engines::Engine* engine_of_file(const std::string& path, std::uint64_t size);
[[nodiscard]] const engines::Engine* engine_of_file(const File& folder, const std::string& name);
Result<const engines::Engine*> engine_of(const Entry& database);

// "app.db" for "app.db-wal"; nothing if the name has no such ending.
[[nodiscard]] std::optional<std::string_view> owner_of_sidecar(std::string_view name);
// Whether the file `name` of `folder` is, by its content, such a part of a database of `engine`.
[[nodiscard]] bool is_sidecar(const engines::Engine& engine, const File& folder,
                              const std::string& name, std::string_view ending);
// Spares an ordinary file that only has the name of one.
Result<void> remove_sidecars(const engines::Engine& engine, const File& folder,
                             const std::string& name);

// The path of a database at or below `entry` that was in use, and so was not captured.
Result<std::optional<std::string>> find_in_use(const Entry& entry, const std::string& path,
                                               ChunkStore& store);

[[nodiscard]] Manifest manifest_of(const Entry& database);

// The engine's checkpoints of the file at `path`, with the timeouts and folders of `config`.
[[nodiscard]] std::unique_ptr<Checkpointable> checkpoints_at(const engines::Engine& engine,
                                                             const fs::path& path,
                                                             const HandlerConfig& config);

// A tree's excludes are paths, which mean nothing to an engine.
[[nodiscard]] Job unscoped(const Job& job);

}  // namespace agents::tree
