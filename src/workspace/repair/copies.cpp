#include "workspace/repair/copies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "workspace/names.hpp"
#include "workspace/remotes/fetch.hpp"

namespace agents::workspace {
namespace {

// Stores those of the chunks that it has, and says how many those were.
using ChunkSource = std::function<Result<std::uint64_t>(const store::DigestSet&)>;

// A node that comes back shows what else is lost below it.
Result<void> copy_in_rounds(Survey& survey, const ChunkSource& source, std::uint64_t& copied) {
  store::DigestSet asked;
  while (true) {
    store::DigestSet wanted;
    for (const Digest& id : survey.reader().lost()) {
      if (asked.insert(id).second) wanted.insert(id);
    }
    if (wanted.empty()) return {};
    const Result<std::uint64_t> count = source(wanted);
    if (count == 0U) return {};
    TRY(survey.store().commit());
    TRY(survey.refresh());  // Even a source that has failed may have given some.
    copied +=
        wanted.size() - static_cast<std::uint64_t>(std::ranges::count_if(
                            wanted, [&](auto& id) { return survey.reader().lost().contains(id); }));
    TRY(count);
  }
}

void note_copies(std::uint64_t copied, const std::string& source, VerifyResult& result) {
  if (copied == 0) return;
  result.repairs.push_back(fmt::format("took {} from {}", count_of(copied, "chunk"), source));
}

// The member's resource, or the one that has its name now, and then those that began as its copy or
// as its original.
Records resources_like(const UnitOfWork& unit, const catalog::Member& member) {
  const ResourceRecord* own = resource_with_id(unit, member.resource_id);
  if (own == nullptr) own = resource_named(unit, member.name);
  Records found;
  if (own != nullptr) found.push_back(own);
  for (const ResourceRecord& other : unit.resources()) {
    if (other.original_id == member.resource_id ||
        (own != nullptr && own->original_id == other.id)) {
      found.push_back(&other);
    }
  }
  return found;
}

Result<Manifest> capture_afresh(UnitOfWork& unit, const ResourceRecord& record, const Job& job) {
  const BoundResource resource = TRY(unit.bind(record));
  job.context.begin("Reading " + record.name, 0);
  return TRY(resource.require<Checkpointable>("checkpoints"))->capture(nullptr, job);
}

}  // namespace

Result<void> copy_from_remotes(Survey& survey, std::string_view remote, VerifyResult& result,
                               const Context& context) {
  UnitOfWork& unit = survey.unit();
  for (const catalog::RemoteRecord& each : TRY(unit.catalog().remotes())) {
    if (!remote.empty() && each.name != remote) continue;
    const auto fetch = [&](const store::DigestSet& wanted) {
      return fetch_chunks(unit, each.name, wanted, context);
    };
    std::uint64_t copied = 0;
    const Result<void> outcome = copy_in_rounds(survey, fetch, copied);
    TRY(context.check());
    note_copies(copied, "the remote " + quote(each.name), result);
    if (outcome) continue;
    result.warnings.push_back(fmt::format("cannot look for good copies in the remote {}: {}",
                                          quote(each.name), unit.describe(outcome.error())));
  }
  return {};
}

Result<LiveStates> copy_from_resources(Survey& survey, store::ScratchStore& scratch,
                                       VerifyResult& result, const Context& context) {
  UnitOfWork& unit = survey.unit();
  LiveStates live;
  std::set<std::string> unreadable;
  std::set<std::tuple<std::string, std::string, std::string>> tried;
  for (auto state = survey.states().rbegin(); state != survey.states().rend(); ++state) {
    if (!state->damage) continue;
    const catalog::Member& member = state->member;
    for (const ResourceRecord* record : resources_like(unit, member)) {
      if (!state->damage || unreadable.contains(record->id) ||
          !tried.emplace(member.resource_id, record->id, catalog::encode(member.scope)).second) {
        continue;
      }
      auto present = capture_afresh(unit, *record, {scratch, member.scope, context});
      TRY(context.check());
      if (present) {
        live.emplace(member.resource_id, std::move(*present));
      } else {
        unreadable.insert(record->id);
        result.warnings.push_back(fmt::format("cannot look for good copies in {}: {}",
                                              quote(record->name), unit.describe(present.error())));
      }
      note_copies(TRY(copy_from_scratch(survey, scratch)), quote(record->name), result);
    }
  }
  return live;
}

Result<std::uint64_t> copy_from_scratch(Survey& survey, store::ScratchStore& scratch) {
  const auto copy = [&](const store::DigestSet& wanted) -> Result<std::uint64_t> {
    std::uint64_t count = 0;
    for (const Digest& id : wanted) {
      const Result<std::string> bytes = scratch.get(id);
      if (!bytes && bytes.error().code == ErrorCode::kDamaged) continue;
      TRY(survey.store().put(TRY(bytes)));
      ++count;
    }
    return count;
  };
  std::uint64_t copied = 0;
  TRY(copy_in_rounds(survey, copy, copied));
  return copied;
}

}  // namespace agents::workspace
