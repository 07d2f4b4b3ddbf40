#pragma once

#include "agents/checkpointable.hpp"

namespace agents::engines::sqlite {

// As Checkpointable::write_sql, for the `sqlite3` shell. It writes nothing if nothing differs.
Result<void> write_script(Merge& merge, const ByteSink& sink, const Job& job);

}  // namespace agents::engines::sqlite
