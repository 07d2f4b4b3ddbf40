#pragma once

#include "handlers/s3/snapshot.hpp"

namespace agents::s3 {

// Captures the objects of a listing, in parallel. One that has its stamp of `previous` costs no
// request, and one that still has its ETag costs a HEAD. One that has gone meanwhile is dropped.
Result<Objects> capture_objects(Client& client, Objects listed, const Objects& previous,
                                const Job& job);

// The same for all that is under the prefix. Each object is whole, but a bucket has no snapshots,
// so they need not be of one moment.
Result<Snapshot> capture_prefix(Client& client, const Objects& previous, const Job& job);

}  // namespace agents::s3
