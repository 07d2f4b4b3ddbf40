#include "tree/capture/measure.hpp"

#include <atomic>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "tree/capture/walk.hpp"
#include "tree/filter.hpp"

namespace agents::tree {
namespace {

std::uint64_t size_of(const Stat& status) {
  return S_ISREG(status.st_mode) ? static_cast<std::uint64_t>(status.st_size) : 0;
}

}  // namespace

Result<std::uint64_t> measure_tree(const fs::path& root, const Scope& scope,
                                   const Context& context) {
  const std::optional<Stat> status = examine(root).value_or(std::nullopt);
  if (!status) return 0;
  auto folder = open_folder(root);
  if (!folder) return size_of(*status);
  const Filter filter(scope);
  std::atomic<std::uint64_t> total = 0;
  TRY(walk(std::move(*folder), "", [&](const Visited& each) -> Result<bool> {
    TRY(context.check());
    if (filter.leaves_out(each.path, S_ISDIR(each.status.st_mode))) return false;
    total += size_of(each.status);
    return true;
  }));
  return total.load();
}

}  // namespace agents::tree
