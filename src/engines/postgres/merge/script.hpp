#pragma once

#include "agents/checkpointable.hpp"

namespace agents::engines::postgres {

// As Checkpointable::write_sql, for psql. It needs no server. A patch without a base starts
// from an empty database.
Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job);

}  // namespace agents::engines::postgres
