#include "drivers/mysql/library.hpp"

namespace agents::drivers::mysql {

Result<void> load_library() {
  return api().check("MariaDB's client library", "libmariadb3");
}

const Api& api() {
  static const Api kApi;
  return kApi;
}

}  // namespace agents::drivers::mysql
