#pragma once

#include "tree/capture/capture.hpp"

namespace agents::tree {

// As in Checkpointable, for the one database file that differs, or that the selection's paths
// choose.
Result<void> write_sql(Merge& merge, const ByteSink& sink, const Root& root, const Job& job);

}  // namespace agents::tree
