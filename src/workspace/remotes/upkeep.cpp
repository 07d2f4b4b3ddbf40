// gc and verify for a remote.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "remote/prune.hpp"
#include "remote/verify.hpp"
#include "workspace/remotes/connection.hpp"
#include "workspace/retention/retention.hpp"

namespace agents {
namespace workspace {
namespace {

Result<std::string> remote_id_of(const remote::Checkpoints& checkpoints, std::string_view word) {
  constexpr std::size_t kShortest = 6;
  const std::string prefix = to_lower(word);
  std::vector<std::string> ids;
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    if (checkpoint.id.starts_with(prefix)) ids.push_back(checkpoint.id);
  }
  if (ids.empty()) {
    return fail(ErrorCode::kNotFound, "the remote has no checkpoint " + quote_masked(word));
  }
  if (ids.size() == 1 && prefix.size() >= kShortest) return ids.front();
  return fail(ErrorCode::kAmbiguous, quote(word) + " is too short to name one checkpoint", {},
              "give more of the id");
}

// A resource goes by its name here, since every CI job registers it anew.
Result<remote::Names> expired_on_remote(const remote::Checkpoints& checkpoints,
                                        const GcOptions& options) {
  remote::Names expired;
  for (const std::string& word : options.forget) {
    expired.insert(TRY(remote_id_of(checkpoints, word)));
  }
  if (!options.keep_last && !options.keep_within) return expired;
  const std::size_t keep_last = std::max<std::size_t>(options.keep_last.value_or(0), 1);
  std::map<std::string_view, std::size_t> seen;
  for (std::size_t left = checkpoints.size(); left > 0; --left) {
    const catalog::Checkpoint& checkpoint = checkpoints[left - 1];
    if (expired.contains(checkpoint.id)) continue;
    bool keep = (!checkpoint.automatic && !options.include_manual) ||
                (options.keep_within && is_younger(checkpoint.created_ms, *options.keep_within));
    for (const catalog::Member& member : checkpoint.members) {
      keep |= ++seen[member.name] <= keep_last;
    }
    if (!keep) expired.insert(checkpoint.id);
  }
  return expired;
}

}  // namespace
}  // namespace workspace

Result<GcResult> Workspace::gc_remote(std::string_view remote, const GcOptions& options,
                                      const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<GcResult> {
    const auto repository = TRY(open_remote(unit, remote));
    if (!options.dry_run) TRY(unit.home().require_writable());
    const auto choose = [&](const remote::Checkpoints& checkpoints) {
      return workspace::expired_on_remote(checkpoints, options);
    };
    return remote::prune(*repository, choose, options.dry_run, context);
  });
}

Result<VerifyResult> Workspace::verify_remote(std::string_view remote,
                                              const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<VerifyResult> {
    VerifyResult result = TRY(remote::verify(*TRY(open_remote(unit, remote)), context));
    if (result.checkpoints == 0) result.warnings.push_back(quote(remote) + " holds no checkpoints");
    return result;
  });
}

}  // namespace agents
