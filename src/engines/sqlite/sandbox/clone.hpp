#pragma once

#include "base/errors.hpp"
#include "engines/sqlite/client/user_database.hpp"

namespace agents::engines::sqlite {

// A clone is a file of the same name in the sandbox's folder, which a restore fills.
inline Result<Settings> place_copy(const HandlerConfig& config, const fs::path& folder) {
  const fs::path clone = folder / TRY(database_path(config)).filename();
  return Settings{{"path", clone}};
}

}  // namespace agents::engines::sqlite
