#pragma once

#include <memory>

#include "handlers/s3/snapshot.hpp"

namespace agents::s3 {

// A bucket has no lock and no transaction: a restore writes and then removes. If it fails midway it
// leaves a mix of both states, and running it again finishes it. It leaves alone every object that
// either side could not capture, and stops with kConflict rather than replace one that has changed
// since the capture.
[[nodiscard]] std::unique_ptr<Restore> restore_to(Snapshot target, std::shared_ptr<Client> client,
                                                  const Job& job);
// The same, towards the merge into what it captures. It takes the objects `known` on trust.
[[nodiscard]] std::unique_ptr<Restore> restore_to(Merge& merge, Objects known,
                                                  std::shared_ptr<Client> client, const Job& job);

}  // namespace agents::s3
