#pragma once

#include "agents/checkpointable.hpp"

namespace agents::engines::mysql {

// As Checkpointable::write_sql. It takes a rollback's steps, but has no server to try them on. It
// never names the database, so it acts on the one that the client has selected. A patch without
// a base starts from an empty database.
Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job);

}  // namespace agents::engines::mysql
