#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/schema/inventory.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

inline constexpr std::string_view kFormat = "mysql/2";
// It lacks libraries, histograms, the types in JSON and the time zones of rows: see upgrade.hpp.
inline constexpr std::string_view kFirstFormat = "mysql/1";

// A database at one moment.
struct State {
  Inventory inventory;
  std::vector<rows::Table> tables;   // Those whose rows can be covered, sorted by name.
  std::vector<std::string> caveats;  // About how it was read. They are not stored.
  std::string signs;                 // Encoded Signs, which any state may pass on.
  std::string outline;  // Stands for all but the rows of a live capture. It is not loaded again.

  // Null if there is none.
  [[nodiscard]] const rows::Table* table(std::string_view name) const;
};

// What a diff shows: the text, and whatever else makes the object what it is.
[[nodiscard]] std::string shown_text(const Definition& object);

// The table or sequence whose counter has that name in a snapshot; any other name stays.
[[nodiscard]] std::string counted_by(const std::string& counter);

[[nodiscard]] rows::Snapshot snapshot_of(const State& state);
Result<Manifest> save_state(const State& state, ChunkStore& store);
Result<State> load_state(const Manifest& manifest, ChunkStore& store);
// Only the signs and the outline. Empty if there is no manifest, or it cannot be read.
[[nodiscard]] State load_note(const Manifest* manifest, ChunkStore& store);

}  // namespace agents::engines::mysql
