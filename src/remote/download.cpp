#include "remote/download.hpp"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "store/record.hpp"

namespace agents::remote {
namespace {

constexpr std::uint64_t kRangeSize = std::uint64_t{4} << 20U;
// Reading this much for nothing is cheaper than another request.
constexpr std::uint64_t kWidestGap = std::uint64_t{64} << 10U;

using Range = std::span<const Copy>;

std::uint64_t end_of(const Copy& copy) {
  return std::uint64_t{copy.entry->offset} + copy.entry->length;
}

std::vector<Range> ranges_of(const std::vector<Copy>& sorted) {
  std::vector<Range> ranges;
  for (const Copy& copy : sorted) {
    if (!ranges.empty() && ranges.back().back().pack == copy.pack &&
        copy.entry->offset <= end_of(ranges.back().back()) + kWidestGap &&
        end_of(copy) <= ranges.back().front().entry->offset + kRangeSize) {
      ranges.back() = {ranges.back().data(), ranges.back().size() + 1};
    } else {
      ranges.emplace_back(&copy, 1);
    }
  }
  return ranges;
}

Result<Losses> read_range(Repository& repository, Range range, const ChunkSink& sink,
                          const Context& context) {
  const Pack& pack = *range.front().pack;
  const std::uint64_t start = range.front().entry->offset;
  const std::optional<std::string> bytes =
      TRY(repository.storage().get(pack.name, start, end_of(range.back()) - start, context));
  if (bytes) repository.count_received(bytes->size());
  const Result<Key> key = repository.keys().key_of(pack.name, pack.label);
  const auto deliver = [&](const Copy& copy) -> Result<void> {
    const auto& [id, offset, length] = *copy.entry;
    if (!bytes) return damaged_object(pack.name, "it is gone");
    if (end_of(copy) - start > bytes->size()) return damaged_object(pack.name, "it was shortened");
    const auto record =
        TRY(unseal(TRY(key), offset, std::string_view(*bytes).substr(offset - start, length)));
    if (!record) return damaged_object(pack.name, kNotAuthentic);
    auto taken = sink(id, *record);
    if (taken || taken.error().code != ErrorCode::kDamaged) return taken;
    return damaged_object(pack.name, "a chunk is not valid: " + taken.error().message);
  };
  Losses losses;
  for (const Copy& copy : range) {
    auto delivered = deliver(copy);
    if (!delivered && delivered.error().code != ErrorCode::kDamaged) {
      return Failure(delivered.error());
    }
    if (!delivered) losses.emplace(copy.entry->id, std::move(delivered.error()));
    context.advance(copy.entry->length);
  }
  if (bytes && !losses.empty()) repository.suspect(pack.name);
  return losses;
}

}  // namespace

Result<Losses> read_copies(Repository& repository, std::vector<Copy> copies, const ChunkSink& sink,
                           const Context& context) {
  std::ranges::sort(copies, {},
                    [](const Copy& copy) { return std::tie(copy.pack->name, copy.entry->offset); });
  const std::vector<Range> ranges = ranges_of(copies);
  Losses losses;
  std::mutex mutex;
  TRY(parallel_requests(ranges.size(), [&](std::size_t i) -> Result<void> {
    Losses lost = TRY(read_range(repository, ranges[i], sink, context));
    const std::scoped_lock lock(mutex);
    losses.merge(lost);
    return {};
  }));
  return losses;
}

Result<Losses> download(Repository& repository, std::vector<Digest> ids, const ChunkSink& sink,
                        const Context& context, From from) {
  Losses losses;
  Losses failed;
  for (std::size_t turn = 0; !ids.empty(); ++turn) {
    std::vector<Copy> copies;
    std::vector<Digest> again;
    for (const Digest& id : ids) {
      const std::span<const Copy> all = repository.copies(id);
      if (turn >= all.size()) {
        losses.emplace(id, failed.contains(id) ? failed.at(id) : absence(repository));
      } else if (from == From::kAnyPack || repository.is_dependable(*all[turn].pack)) {
        copies.push_back(all[turn]);
      } else {
        again.push_back(id);
      }
    }
    for (auto& [id, error] : TRY(read_copies(repository, std::move(copies), sink, context))) {
      again.push_back(id);
      failed.emplace(id, std::move(error));
    }
    ids = std::move(again);
  }
  return losses;
}

Error absence(const Repository& repository) {
  if (!repository.unreadable_packs().empty()) return repository.unreadable_packs().begin()->second;
  return {ErrorCode::kDamaged, "the remote is damaged",
          "a pack that the checkpoint needs is missing"};
}

Result<void> check_chunk(const Digest& id, std::string_view record) {
  TRY(store::decode_record(id, record));
  return {};
}

NodeSource nodes_in(Repository& repository, const Context& context) {
  return [&](const std::vector<Digest>& ids, const ChunkSink& sink) {
    const auto decode = [&](const Digest& id, std::string_view record) -> Result<void> {
      return sink(id, TRY(store::decode_record(id, record)));
    };
    return download(repository, ids, decode, context);
  };
}

}  // namespace agents::remote
