#include "store/evacuation.hpp"

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "store/inspection.hpp"
#include "store/record.hpp"
#include "store/room.hpp"

namespace agents::store {

void Evacuation::add(PackId pack, const Placed& survivors, bool recompress) {
  for (std::size_t i = survivors.size(); i-- > 0;) {
    moves_.push_back({survivors[i].first, {pack, survivors[i].second}, i == 0, recompress});
  }
}

Result<void> Evacuation::run_alone() {
  return in_batches_that_fit(moves_.size(), [&](std::size_t first, std::size_t most) {
    const std::span<const Move> batch = next_batch(first, most, 1);
    return copy(batch, false).and_then([&] { return cut_off(batch); }).map([&] {
      return batch.size();
    });
  });
}

Result<void> Evacuation::run_beside_others(const Emptied& emptied) {
  // Others cannot commit while a pack is being published, so these are smaller.
  constexpr std::size_t kParts = 4;
  const auto move_some = [&](std::size_t first, std::size_t most) -> Result<std::size_t> {
    const std::span<const Move> batch = next_batch(first, most, kParts);
    TRY(copy(batch, true));
    std::vector<PackId> finished;
    for (const Move& move : batch) {
      if (move.empties_pack && !damaged_.contains(move.from.pack)) {
        finished.push_back(move.from.pack);
      }
    }
    TRY(emptied(finished));
    return batch.size();
  };
  return in_batches_that_fit(moves_.size(), move_some);
}

std::span<const Evacuation::Move> Evacuation::next_batch(std::size_t first, std::size_t most,
                                                         std::size_t parts) const {
  std::size_t count = 0;
  for (std::uint64_t size = 0; count < most && !is_full_pack(size * parts, count * parts);
       ++count) {
    size += moves_[first + count].from.extent.length;
  }
  return std::span(moves_).subspan(first, count);
}

Result<void> Evacuation::copy(std::span<const Move> batch, bool vouch) {
  const PackId pack = PackFolder::new_id();
  PackWriter writer(TRY(packs_.create(pack)));
  auto written = fill(writer, batch);
  if (!written || writer.extents().empty()) {
    TRY(packs_.remove(pack));
    return written;
  }
  // Without a stamp, the next checkpoint would have to read the pack.
  const std::int64_t stamp = vouch ? stamp_of_new_pack(packs_, pack, writer.checksum()) : 0;
  auto published = index_.add_pack(pack, writer, stamp);
  // A commit that reports a failure may still have happened, unless it lacked the room.
  if (!published && advises(published.error(), Action::kFreeDiskSpace) &&
      !TRY(index_.pack_sizes()).contains(pack)) {
    TRY(packs_.remove(pack));
  }
  index_.shrink_log();
  return published;
}

Result<std::string> Evacuation::new_record(const Move& move) {
  std::string record = TRY(packs_.read(move.from.pack, move.from.extent));
  const Result<std::string> data = decode_record(move.id, record);
  if (!data) return std::string();
  if (!move.recompress) return record;
  std::string smaller = TRY(encode_record(move.id, *data, Effort::kHard));
  // It is about to be the only copy.
  if (smaller.size() < record.size() && decode_record(move.id, smaller)) return smaller;
  return record;
}

Result<void> Evacuation::fill(PackWriter& writer, std::span<const Move> batch) {
  constexpr std::uint64_t kBytesAtOnce = std::uint64_t{4} << 20U;
  while (!batch.empty()) {
    TRY(context_.check());
    std::size_t count = 0;
    for (std::uint64_t size = 0; count < batch.size() && size < kBytesAtOnce; ++count) {
      size += batch[batch.size() - 1 - count].from.extent.length;
    }
    const std::span<const Move> some = batch.last(count);
    batch = batch.first(batch.size() - count);
    std::vector<std::string> records(count);
    TRY(parallel_for(count, [&](std::size_t i) -> Result<void> {
      records[i] = TRY(new_record(some[i]));
      return {};
    }));
    for (std::size_t i = count; i-- > 0;) {
      if (records[i].empty()) {
        damaged_.insert(some[i].from.pack);
      } else {
        TRY(writer.append(some[i].id, records[i]));
      }
    }
  }
  TRY(writer.sync());
  return packs_.sync();
}

Result<void> Evacuation::cut_off(std::span<const Move> batch) {
  for (const Move& move : batch) {
    if (damaged_.contains(move.from.pack)) continue;
    if (move.empties_pack) {
      TRY(packs_.remove(move.from.pack));
    } else if (&move == &batch.back()) {
      TRY(packs_.cut(move.from.pack, move.from.extent.offset));
    }
  }
  return {};
}

}  // namespace agents::store
