#pragma once

#include <array>
#include <set>

#include "engines/postgres/checkpoint/capture.hpp"

// Two states may differ in what they could capture, which is no change.
namespace agents::engines::postgres {

// Both states, less what only one of them could know.
Result<std::array<rows::Snapshot, 2>> load_comparable(const Manifest& one, const Manifest& other,
                                                      ChunkStore& store);

// Removes the tables and counters of other schemas, and names those schemas.
std::set<std::string> keep_within(const Reach& reach, rows::Snapshot& snapshot);

// Where two definitions differ only in a masked password, says so in the later one.
void mark_changed_secrets(const rows::Snapshot& before, rows::Snapshot& after);

// Says of each change which table it is a part of, if any.
Result<void> name_tables(const rows::Snapshot& before, const rows::Snapshot& after,
                         std::vector<ObjectChange>& changes);

// Whether it was stored as postgres/1, which has no large objects.
[[nodiscard]] bool has_first_format(const rows::Snapshot& snapshot);

// The definitions that a restore of `target` is to reach from the present ones.
struct WantedEntries {
  Entries entries;
  std::set<std::string> spared;  // The identities of the present's that are to stay as they are.

  static Result<WantedEntries> of(const rows::Snapshot& target, const Entries& present,
                                  const CapturePoint& point);
  [[nodiscard]] Entries without_spared(Entries present) const;
};

}  // namespace agents::engines::postgres
