#include "engines/mysql/client/library.hpp"

namespace agents::engines::mysql {

Result<void> load_library() {
  return api().check("MariaDB's client library", "libmariadb3");
}

const Api& api() {
  static const Api kApi;
  return kApi;
}

}  // namespace agents::engines::mysql
