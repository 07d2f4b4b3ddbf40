#pragma once

#include "base/errors.hpp"
#include "engines/duckdb/client/location.hpp"

namespace agents::engines::duckdb {

// A clone is a file of the same name in the sandbox's folder, which a restore fills.
inline Result<Settings> place_copy(const HandlerConfig& config, const fs::path& folder) {
  const fs::path clone = folder / TRY(file_name(config));
  return Settings{{"path", clone}};
}

}  // namespace agents::engines::duckdb
