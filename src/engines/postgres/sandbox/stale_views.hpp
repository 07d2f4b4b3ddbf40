#pragma once

#include "engines/postgres/checkpoint/capture.hpp"

// Only a refresh can fill a materialized view, so a clone cannot be given its original's stale
// rows. That must be neither a conflict nor part of a commit. So for as long as such a view's rows
// stay as the restore made them, the clone's manifests mark them as excluded.
namespace agents::engines::postgres {

// After a restore into a clone: leaves a file in its folder for each view that missed the target.
Result<void> note_stale_views(const Address& address, const Capture& reached,
                              const rows::Snapshot& target);

// Marks the views that those files stand for.
[[nodiscard]] Capture without_stale_views(const Address& address, Capture capture);

[[nodiscard]] bool is_marked_stale(const rows::Table& view);

// Takes the marks off if the snapshot is to meet another state of the same database.
void reveal_stale_views(rows::Snapshot& snapshot, const CapturePoint& other);

}  // namespace agents::engines::postgres
