#include "remote/verify.hpp"

#include <algorithm>
#include <mutex>

#include "base/errors.hpp"
#include "remote/download.hpp"
#include "store/record.hpp"

namespace agents::remote {
namespace {

std::string in_words(const Error& error) {
  return error.cause.empty() ? error.message : error.message + ": " + error.cause;
}

struct Reading {
  std::unordered_map<Digest, std::uint64_t, DigestHash> sizes;  // Of the chunks with a good copy.
  Losses bad_copies;
};

Result<Reading> read_all_packs(Repository& repository, const Context& context) {
  std::vector<Copy> copies;
  std::uint64_t bytes = 0;
  for (const auto& [name, pack] : repository.packs()) {
    for (const Pack::Entry& entry : pack.entries) copies.push_back({&entry, &pack});
    bytes += pack.size;
  }
  Reading reading;
  std::mutex mutex;
  const auto note = [&](const Digest& id, std::string_view record) -> Result<void> {
    const std::size_t size = TRY(store::decode_record(id, record)).size();
    const std::scoped_lock lock(mutex);
    reading.sizes[id] = size;
    return {};
  };
  context.begin("Verifying", bytes);
  reading.bad_copies = TRY(read_copies(repository, std::move(copies), note, context));
  return reading;
}

void report_objects(Repository& repository, const Errors& records, const Reading& reading,
                    VerifyResult& result) {
  Names packs;
  for (const auto& [name, error] : repository.unreadable_packs()) packs.insert(in_words(error));
  for (const auto& [id, error] : reading.bad_copies) packs.insert(in_words(error));
  for (const std::string& problem : packs) {
    const auto is_named = [&](const auto& damage) { return damage.problem == problem; };
    if (std::ranges::any_of(result.damage, is_named)) continue;
    result.warnings.push_back(result.damage.empty()
                                  ? problem + "; no checkpoint needs it, and gc " +
                                        "on the remote removes it"
                                  : problem);
  }
  const auto report = [&](const Error& error) {
    result.damage.push_back({.problem = in_words(error)});
  };
  for (const auto& [name, error] : records) report(error);
  for (const auto& [name, error] : repository.unreadable_removals()) report(error);
  std::ranges::for_each(repository.keys().damaged(), report);
}

Result<VerifyResult> verify_as_listed(Repository& repository, const Context& context) {
  const Repository::Records records = TRY(repository.read_records(context));
  const Reading reading = TRY(read_all_packs(repository, context));
  context.begin("Following links", 0);
  const NodeSource nodes = nodes_in(repository, context);
  Reach reach = TRY(walk(records.checkpoints, nodes));
  VerifyResult result{.checkpoints = records.checkpoints.size(), .chunks = reach.ids.size()};
  for (const Digest& id : reach.ids) {
    if (const auto size = reading.sizes.find(id); size != reading.sizes.end()) {
      result.bytes += size->second;
    } else {
      const auto bad = reading.bad_copies.find(id);
      reach.lost.emplace(id, bad == reading.bad_copies.end() ? absence(repository) : bad->second);
    }
  }
  const Losses roots = TRY(spoiled_roots(records.checkpoints, reach.lost, nodes));
  for (const catalog::Checkpoint& checkpoint : records.checkpoints) {
    for (const catalog::Member& member : checkpoint.members) {
      const auto loss = roots.find(member.manifest.root);
      if (loss == roots.end()) continue;
      result.damage.push_back({checkpoint.id, member.name, in_words(loss->second)});
    }
  }
  std::ranges::reverse(result.damage);
  report_objects(repository, records.damaged, reading, result);
  return result;
}

}  // namespace

Result<VerifyResult> verify(Repository& repository, const Context& context) {
  constexpr int kMostReadings = 3;
  repository.forget_cache();
  TRY(repository.refresh(context));
  for (int readings = 1;; ++readings) {
    VerifyResult result = TRY(verify_as_listed(repository, context));
    // What looks like damage may be the work of gc.
    const bool is_sound = result.damage.empty() && result.warnings.empty();
    if (is_sound || readings == kMostReadings || !TRY(repository.refresh(context))) return result;
  }
}

}  // namespace agents::remote
