#include "store/inspection.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/parallel.hpp"
#include "store/record.hpp"

namespace agents::store {
namespace {

// Opening a pack takes as long as reading this much of one.
constexpr std::uint64_t kCostOfOpening = std::uint64_t{64} << 10U;
// Reading this much takes about a millisecond.
constexpr std::uint64_t kSmallStore = std::uint64_t{8} << 20U;
constexpr std::time_t kSecondsBetweenSamples = 60;
constexpr std::chrono::milliseconds kFineTick{20};

struct PackReading {
  PackId pack = 0;
  std::int64_t stamp = 0;
  std::optional<PackCheck> last;
  std::optional<std::int64_t> checksum;  // Nothing if the pack cannot be read.
};

// A write within the same tick of the file system's clock would leave the change time as it is.
// A younger one is so replaced by 0, which no file has.
std::int64_t trusted_stamp(const PackFile& file) {
  using namespace std::chrono_literals;
  const std::chrono::nanoseconds changed(file.changed_ns);
  const auto tick = changed % 10ms == 0ns ? 2000ms : kFineTick;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return now - changed > tick ? file.changed_ns : 0;
}

// If so, it counts as taken.
bool is_time_for_a_sample(const fs::path& clock) {
  const std::optional<Stat> last = examine(clock).value_or(std::nullopt);
  if (last && std::abs(std::time(nullptr) - last->st_mtime) < kSecondsBetweenSamples) return false;
  if (const auto file = File::open(clock, O_WRONLY | O_CREAT)) {
    ::futimens(file->descriptor(), nullptr);
  }
  return true;
}

Result<std::vector<Digest>> damaged_among(const Placed& chunks, PackId pack, PackFolder& packs,
                                          const Context& context) {
  std::mutex mutex;
  std::vector<Digest> damaged;
  TRY(parallel_for(chunks.size(), [&](std::size_t i) {
    const auto& [id, extent] = chunks[i];
    if (const auto record = packs.read(pack, extent); !record || !decode_record(id, *record)) {
      const std::scoped_lock lock(mutex);
      damaged.push_back(id);
    }
    context.advance(extent.length);
    return context.check();
  }));
  return damaged;
}

// Each verdict is recorded by itself, so an interrupted run has not worked in vain.
Result<void> decode_packs(Index& index, PackFolder& packs, const std::vector<PackReading>& suspects,
                          const Context& context) {
  if (suspects.empty()) return {};
  context.begin("Checking the store", 0);
  std::map<PackId, Placed> contents;
  for (const PackReading& suspect : suspects) contents.try_emplace(suspect.pack);
  TRY(index.for_each([&](const Digest& id, const Placement& placement) {
    const auto found = contents.find(placement.pack);
    if (found != contents.end()) found->second.emplace_back(id, placement.extent);
  }));
  for (const PackReading& suspect : suspects) {
    Placed& chunks = contents[suspect.pack];
    sort_by_offset(chunks);
    const std::vector<Digest> damaged = TRY(damaged_among(chunks, suspect.pack, packs, context));
    TRY(index.transaction([&]() -> Result<void> {
      TRY(index.mark_all_found(suspect.pack));
      for (const Digest& id : damaged) TRY(index.mark_lost(id));
      return index.set_check(suspect.pack, {suspect.stamp, suspect.checksum.value_or(0)});
    }));
  }
  return {};
}

}  // namespace

Result<void> inspect_packs(Index& index, PackFolder& packs, const std::set<PackId>& seen,
                           const std::set<PackId>& wanted, const Context& context) {
  std::vector<PackReading> readings;
  for (const PackId pack : seen) {
    const std::optional<PublishedPack> known = TRY(index.published(pack));
    if (!known) continue;
    const std::optional<PackFile> file = TRY(packs.look_at(pack));
    const std::uint64_t size = file ? file->size : 0;
    if (size < known->size) TRY(index.mark_cut(pack, size));
    if (file &&
        (!known->check || known->check->stamp != file->changed_ns || wanted.contains(pack))) {
      readings.push_back({pack, trusted_stamp(*file), known->check});
    }
  }
  TRY(parallel_for(readings.size(), [&](std::size_t i) {
    if (const auto sum = packs.checksum(readings[i].pack)) readings[i].checksum = *sum;
    return context.check();
  }));

  std::vector<PackReading> suspects;
  std::map<PackId, PackCheck> restamped;
  for (const PackReading& reading : readings) {
    if (!reading.last || reading.last->checksum != reading.checksum) {
      suspects.push_back(reading);
    } else if (reading.last->stamp != reading.stamp) {
      restamped[reading.pack] = {reading.stamp, reading.last->checksum};
    }
  }
  TRY(decode_packs(index, packs, suspects, context));
  if (restamped.empty()) return {};
  return index.unsynced_transaction([&]() -> Result<void> {
    for (const auto& [pack, check] : restamped) TRY(index.set_check(pack, check));
    return {};
  });
}

Result<void> mark_cut_packs(Index& index, const PackFolder& packs) {
  // The index is read first: a pack is on disk before it is indexed.
  const auto expected = TRY(index.pack_sizes());
  auto actual = TRY(packs.list());
  for (const auto& [pack, size] : expected) {
    if (actual[pack].size < size) TRY(index.mark_cut(pack, actual[pack].size));
  }
  return {};
}

Result<std::set<PackId>> sample_packs(const Index& index, std::uint64_t bytes,
                                      const fs::path& clock) {
  std::set<PackId> sample;
  if (bytes == 0) return sample;
  const std::map<PackId, std::uint64_t> sizes = TRY(index.pack_sizes());
  std::uint64_t total = 0;
  for (const auto& [pack, size] : sizes) total += std::max(size, kCostOfOpening);
  if (sizes.empty() || (total > kSmallStore && !is_time_for_a_sample(clock))) return sample;
  const auto skipped = PackFolder::new_id() % static_cast<PackId>(sizes.size());
  auto next = std::next(sizes.begin(), skipped);
  for (std::uint64_t cost = 0; cost < bytes && sample.insert(next->first).second;) {
    cost += std::max(next->second, kCostOfOpening);
    if (++next == sizes.end()) next = sizes.begin();
  }
  return sample;
}

std::int64_t stamp_of_new_pack(const PackFolder& packs, PackId pack, std::int64_t checksum) {
  std::this_thread::sleep_for(2 * kFineTick);
  const std::optional<Stat> status = examine(packs.path_of(pack)).value_or(std::nullopt);
  const std::int64_t stamp = status ? trusted_stamp(PackFile::of(*status)) : 0;
  return packs.checksum(pack) == checksum ? stamp : 0;
}

}  // namespace agents::store
