#include "store/sweep.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "base/errors.hpp"
#include "store/record.hpp"
#include "store/room.hpp"

namespace agents::store {
namespace {

// What the index says of the chunks.
struct Census {
  std::map<PackId, Placed> survivors;
  std::vector<Digest> dead;
};

Result<Census> take_census(const Index& index, const DigestSet& live) {
  Census census;
  TRY(index.for_each([&](const Digest& id, const Placement& placement) {
    if (live.contains(id)) {
      census.survivors[placement.pack].emplace_back(id, placement.extent);
    } else {
      census.dead.push_back(id);
    }
  }));
  for (auto& [pack, chunks] : census.survivors) sort_by_offset(chunks);
  return census;
}

Result<bool> is_confirmed(const Census& census, DigestSet unconfirmed, PackFolder& packs,
                          const Context& context) {
  const std::map<PackId, PackFile> files = TRY(packs.list());
  for (const auto& [pack, chunks] : census.survivors) {
    TRY(context.check());
    if (!files.contains(pack)) return false;
    for (const auto& [id, extent] : chunks) {
      const auto header =
          RecordHeader::parse(TRY(packs.read(pack, {extent.offset, RecordHeader::kSize})));
      if (!header || header->id != id || header->record_size() != extent.length) return false;
      unconfirmed.erase(id);
    }
  }
  return unconfirmed.empty();
}

std::uint64_t size_with_only(const Placed& survivors) {
  if (survivors.empty()) return 0;
  std::uint64_t size = kPackMagic.size();
  for (const auto& [id, extent] : survivors) size += extent.length;
  return size;
}

Result<std::uint64_t> size_of_all(const PackFolder& packs) {
  std::uint64_t size = 0;
  for (const auto& [pack, file] : TRY(packs.list())) size += file.size;
  return size;
}

// Moves the survivors out of packs that also hold garbage. Each pack is emptied from its end, so
// that whatever has been moved can be cut off to make room for the rest.
class Evacuation {
 public:
  Evacuation(Index& index, PackFolder& packs, const Context& context)
      : index_(index), packs_(packs), context_(context) {}

  void add(PackId pack, const Placed& survivors) {
    for (std::size_t i = survivors.size(); i-- > 0;) {
      moves_.push_back({survivors[i].first, {pack, survivors[i].second}, i == 0});
    }
  }

  Result<void> run() {
    return in_batches_that_fit(moves_.size(), [&](std::size_t first, std::size_t most) {
      const std::span<const Move> batch = one_packful(std::span(moves_).subspan(first, most));
      return copy(batch).and_then([&] { return cut_off(batch); }).map([&] { return batch.size(); });
    });
  }

 private:
  struct Move {
    Digest id;
    Placement from;
    bool empties_pack = false;
  };

  static std::span<const Move> one_packful(std::span<const Move> moves) {
    std::size_t count = 0;
    for (std::uint64_t size = 0; count < moves.size() && !is_full_pack(size, count); ++count) {
      size += moves[count].from.extent.length;
    }
    return moves.first(count);
  }

  Result<void> copy(std::span<const Move> batch) {
    const PackId pack = PackFolder::new_id();
    PackWriter writer(TRY(packs_.create(pack)));
    auto written = fill(writer, batch);
    if (!written || writer.extents().empty()) {
      TRY(packs_.remove(pack));
      return written;
    }
    auto published = index_.add_pack(pack, writer);
    // A commit that reports a failure may still have happened, unless it lacked the room.
    if (!published && advises(published.error(), Action::kFreeDiskSpace) &&
        !TRY(index_.pack_sizes()).contains(pack)) {
      TRY(packs_.remove(pack));
    }
    index_.shrink_log();
    return published;
  }

  Result<void> fill(PackWriter& writer, std::span<const Move> batch) {
    for (std::size_t i = batch.size(); i-- > 0;) {
      TRY(context_.check());
      const Move& move = batch[i];
      const std::string record = TRY(packs_.read(move.from.pack, move.from.extent));
      if (decode_record(move.id, record)) {
        TRY(writer.append(move.id, record));
      } else {
        damaged_.insert(move.from.pack);
      }
    }
    TRY(writer.sync());
    return packs_.sync();
  }

  Result<void> cut_off(std::span<const Move> batch) {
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

  Index& index_;
  PackFolder& packs_;
  const Context& context_;
  std::vector<Move> moves_;
  std::set<PackId> damaged_;  // These are left as they are: a good copy may yet turn up.
};

}  // namespace

Result<void> mend_index(Index& index, PackFolder& packs, const Context& context) {
  context.begin("Checking the index against the packs", 0);
  for (const auto& [pack, file] : TRY(packs.list())) {
    TRY(context.check());
    Extents missing;
    for (const auto& [id, extent] : TRY(packs.scan(pack))) {
      if (const std::optional<Placement> known = TRY(index.find(id))) {
        if (*known == Placement{pack, extent}) continue;
        const auto other_copy = packs.read(known->pack, known->extent);
        if (other_copy && decode_record(id, *other_copy)) continue;
      }
      missing[id] = extent;
    }
    if (!missing.empty()) TRY(index.add_chunks(pack, file.size, missing));
  }
  return {};
}

Result<Space> sweep(Index& index, PackFolder& packs, const DigestSet& live, bool dry_run,
                    const Context& context) {
  Census census = TRY(take_census(index, live));
  if (!TRY(is_confirmed(census, live, packs, context))) {
    TRY(mend_index(index, packs, context));
    census = TRY(take_census(index, live));
  }
  Space space;
  std::vector<PackId> unused;
  Evacuation evacuation(index, packs, context);
  for (const auto& [pack, file] : TRY(packs.list())) {
    const Placed& survivors = census.survivors[pack];
    const std::uint64_t needed = std::min(size_with_only(survivors), file.size);
    space.kept += needed;
    space.freed += file.size - needed;
    if (survivors.empty()) unused.push_back(pack);
    if (needed < file.size) evacuation.add(pack, survivors);
  }
  if (dry_run) return space;

  // The index forgets a chunk, or learns of its durable new copy, before the old copy goes.
  TRY(index.remove_chunks(census.dead));
  for (const PackId pack : unused) TRY(packs.remove(pack));
  TRY(evacuation.run());
  TRY(packs.sync());
  TRY(index.remove_unused_packs());
  for (const Digest& id : TRY(index.lost())) {
    if (!live.contains(id)) TRY(index.mark_found(id));
  }
  const std::uint64_t before = space.kept + space.freed;
  const std::uint64_t after = TRY(size_of_all(packs));
  return Space{.freed = before - std::min(before, after), .kept = after};
}

}  // namespace agents::store
