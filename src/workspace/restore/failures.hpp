#pragma once

#include <string>

#include "workspace/restore/journal.hpp"

namespace agents::workspace {

// The error of a restore that has written nothing.
[[nodiscard]] Error untouched(Error error);

// That of one that has, with how to finish it and how to take it back.
[[nodiscard]] Error unfinished(Error error, const RestorePlan& plan, const RestoreReason& reason,
                               const Journal& journal);

// A handler's error under the restore's headline, and with advice that fits the kind of restore.
[[nodiscard]] Error failure_in(const std::string& resource, Error error, const RestorePlan& plan,
                               const RestoreReason& reason);

// For stored data that is damaged: adds how to restore the rest, where a rollback can do that.
[[nodiscard]] Error with_way_round(Error error, const RestorePlan& plan,
                                   const RestoreReason& reason);

}  // namespace agents::workspace
