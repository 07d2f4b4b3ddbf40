#include "store/room.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace agents::store {

Result<void> in_batches_that_fit(std::size_t count, const Batch& batch) {
  std::size_t most = count;
  for (std::size_t first = 0; first < count;) {
    most = std::min(most, count - first);
    const auto done = batch(first, most);
    if (done) {
      first += *done;
      most += (most + 3) / 4;  // The batch may have made room.
    } else if (most > 1 && advises(done.error(), Action::kFreeDiskSpace)) {
      most /= 2;
    } else {
      return Failure(done.error());
    }
  }
  return {};
}

Result<void> change_in_batches(const sqlite_api::Database& database, std::size_t count,
                               const std::function<Result<void>(std::size_t)>& change) {
  return in_batches_that_fit(count, [&](std::size_t first, std::size_t most) {
    auto changed = database.transaction([&]() -> Result<void> {
      for (std::size_t i = first; i < first + most; ++i) TRY(change(i));
      return {};
    });
    shrink_log(database);
    return changed.map([&] { return most; });
  });
}

void shrink_log(const sqlite_api::Database& database) {
  const auto patience = database.integer("PRAGMA busy_timeout");
  if (!patience) return;
  for (const std::string& pragma :
       {std::string("busy_timeout = 0"), std::string("wal_checkpoint(TRUNCATE)"),
        "busy_timeout = " + std::to_string(*patience)}) {
    std::ignore = database.run("PRAGMA " + pragma);
  }
}

}  // namespace agents::store
