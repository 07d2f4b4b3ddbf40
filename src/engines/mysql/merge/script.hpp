#pragma once

#include "agents/checkpointable.hpp"
#include "engines/mysql/client/address.hpp"

namespace agents::engines::mysql {

// As Checkpointable::write_sql. It takes a rollback's steps, but has no server to try them on.
Result<void> write_script(const Address& address, Merge& merge, const ByteSink& sink,
                          const Job& job);

}  // namespace agents::engines::mysql
