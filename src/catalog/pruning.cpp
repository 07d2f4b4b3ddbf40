// What thinning asks of the catalog, and takes out of it.

#include "base/errors.hpp"
#include "catalog/catalog.hpp"
#include "catalog/recorder.hpp"

namespace agents::catalog {

Result<std::vector<std::string>> Catalog::checkpoints_of_calls() const {
  std::vector<std::string> ids;
  if (unsealed_) return ids;
  TRY(database_.for_each("SELECT DISTINCT before FROM calls JOIN operations ON number = operation",
                         {}, [&](const auto& row) { ids.push_back(row.text(0)); }));
  return ids;
}

Result<void> Catalog::set_previous(const Step& step, std::int64_t previous) const {
  return change(
      "UPDATE steps SET previous = ? WHERE operation = ? AND resource_id = ? AND previous = ?",
      {previous, step.operation, step.resource_id, step.previous});
}

Result<void> Catalog::remove_operation(std::int64_t number) const {
  return transaction([&]() -> Result<void> {
    TRY(database_.run("DELETE FROM steps WHERE operation = ?", {number}));
    return database_.run("DELETE FROM operations WHERE number = ?", {number});
  });
}

Result<std::int64_t> Catalog::version() const {
  TRY(catch_up());
  return TRY(database_.integer("PRAGMA data_version")) + recorder_->replays();
}

}  // namespace agents::catalog
