#include "engines/mysql/merge/state_merge.hpp"

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/upgrade.hpp"
#include "engines/mysql/merge/inventory_merge.hpp"

namespace agents::engines::mysql {

Result<State> merge_states(const Manifest& ours, Merge& merge, const Server& server,
                           const Job& job) {
  State result = TRY(load_beside(ours, State(), job));
  for (const Patch& patch : merge.patches) {
    const Manifest so_far =
        &patch == merge.patches.data() ? ours : TRY(save_state(result, job.store));
    if (const std::optional<Manifest> whole = merge.decide_whole(patch, so_far)) {
      if (whole->state != so_far.state) result = TRY(load_beside(*whole, result, job));
      continue;
    }
    const State base = patch.base ? TRY(load_beside(*patch.base, result, job)) : result;
    const State theirs = TRY(load_beside(patch.theirs, result, job));
    result = TRY(merge_objects({&base, &result, &theirs}, merge, server, job));
  }
  return result;
}

Result<State> load_beside(const Manifest& manifest, const State& newer, const Job& job) {
  State state = TRY(load_state(manifest, job.store));
  if (manifest.format != kFirstFormat) return state;
  return upgraded(std::move(state), newer, job);
}

}  // namespace agents::engines::mysql
