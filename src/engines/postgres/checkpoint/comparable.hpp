#pragma once

#include <array>

#include "drivers/postgres/capture.hpp"

// Two states may differ in what they could capture, which is no change.
namespace agents::drivers::postgres {

// Both states, less what only one of them could know.
[[nodiscard]] Result<std::array<server::Snapshot, 2>> load_comparable(const Manifest& one,
                                                                      const Manifest& other,
                                                                      ChunkStore& store);

// Where two definitions differ only in a masked password, says so in the later one.
void mark_changed_secrets(const server::Snapshot& before, server::Snapshot& after);

// Whether it was stored as postgres/1, which has no large objects.
[[nodiscard]] bool has_first_format(const server::Snapshot& snapshot);

// The definitions that a restore of `target` is to reach from the present ones.
struct WantedEntries {
  Entries entries;
  Entries spared;  // Those of the present that the target knows nothing of.

  [[nodiscard]] static Result<WantedEntries> of(const server::Snapshot& target,
                                                const Entries& present, const Origin& origin);
  [[nodiscard]] Entries without_spared(Entries present) const;
};

}  // namespace agents::drivers::postgres
