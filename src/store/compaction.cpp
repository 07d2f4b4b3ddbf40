// Freeing room while other leases go on.

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "store/census.hpp"
#include "store/store.hpp"

namespace agents::store {

Result<void> Store::alone(const std::function<Result<void>()>& work, const Context& context) {
  using Clock = std::chrono::steady_clock;
  // Long enough for those that wait to try again.
  constexpr Clock::duration kLeastPause = std::chrono::milliseconds(20);
  const fs::path folder = index_path_.parent_path();
  frozen_index_.reset();
  lease_.reset();
  lease_ = TRY(take_lease(folder, FileLock::Mode::kExclusive, context));
  if (index_.is_replaced()) {
    return fail(ErrorCode::kBusy, "the chunk index was deleted meanwhile", {}, "try again");
  }
  const Clock::time_point start = Clock::now();
  TRY(work());
  lease_.reset();
  std::this_thread::sleep_for(std::max(Clock::now() - start, kLeastPause));
  lease_ = TRY(take_lease(folder, FileLock::Mode::kShared, context));
  return {};
}

Result<std::vector<Digest>> Store::garbage(const DigestSet& live, const Context& context) {
  std::vector<Digest> dead;
  TRY(with_index([&]() -> Result<void> {
    Census census = TRY(take_census(index_, &live));
    if (!TRY(is_confirmed(census, live, *packs_, context))) {
      return fail(ErrorCode::kDamaged, "some chunks are not where it says", {},
                  on_command_line("to mend it, run: agents verify --repair"));
    }
    dead = std::move(census.dead);
    // While any chunk counts as lost, every checkpoint has more to check.
    std::ranges::copy_if(lost_, std::back_inserter(dead),
                         [&](const Digest& id) { return !live.contains(id); });
    return {};
  }));
  return dead;
}

Result<void> Store::forget(const std::vector<Digest>& ids) {
  return with_index([&]() -> Result<void> {
    TRY(index_.remove_chunks(ids));
    for (const Digest& id : ids) {
      if (lost_.contains(id)) TRY(index_.mark_found(id));
    }
    return {};
  });
}

Result<Space> Store::repack(Repacking repacking, const Context& context) {
  Space space;
  const Alone turn = [&](const auto& work) { return alone(work, context); };
  TRY(with_index([&]() -> Result<void> {
    space = TRY(store::repack(index_, *packs_, repacking, turn, context));
    return {};
  }));
  return space;
}

}  // namespace agents::store
