#include "drivers/postgres/library.hpp"

namespace agents::drivers::postgres {

Result<void> load_library() {
  return pq().check("PostgreSQL's client library", "libpq5");
}

const Api& pq() {
  static const Api kApi;
  return kApi;
}

}  // namespace agents::drivers::postgres
