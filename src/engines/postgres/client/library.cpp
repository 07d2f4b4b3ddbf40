#include "engines/postgres/client/library.hpp"

namespace agents::engines::postgres {

Result<void> load_library() {
  return pq().check("PostgreSQL's client library", "libpq5");
}

const Api& pq() {
  static const Api kApi;
  return kApi;
}

}  // namespace agents::engines::postgres
