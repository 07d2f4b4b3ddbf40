#pragma once

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "agents/context.hpp"
#include "store/index.hpp"

namespace agents::store {

// Copies the chunks that stay out of packs that are to go, into new ones, and publishes those.
class Evacuation {
 public:
  using Emptied = std::function<Result<void>(const std::vector<PackId>&)>;

  Evacuation(Index& index, PackFolder& packs, const Context& context)
      : index_(index), packs_(packs), context_(context) {}

  // `survivors` are in the order of their offsets. With `recompress` they are compressed harder.
  void add(PackId pack, const Placed& survivors, bool recompress);

  // With the exclusive lease. Each pack is emptied from its end, so that whatever has been moved
  // can be cut off to make room for the rest.
  Result<void> run_alone();
  // With a shared one. It removes nothing, and names the packs that it has finished with.
  Result<void> run_beside_others(const Emptied& emptied);

 private:
  struct Move {
    Digest id;
    Placement from;
    bool empties_pack = false;
    bool recompress = false;
  };

  // As many as fill one pack in `parts`.
  std::span<const Move> next_batch(std::size_t first, std::size_t most, std::size_t parts) const;
  Result<void> copy(std::span<const Move> batch, bool vouch);
  Result<void> fill(PackWriter& writer, std::span<const Move> batch);
  // Empty if it is damaged.
  Result<std::string> new_record(const Move& move);
  Result<void> cut_off(std::span<const Move> batch);

  Index& index_;
  PackFolder& packs_;
  const Context& context_;
  std::vector<Move> moves_;
  std::set<PackId> damaged_;  // These are left as they are: a good copy may yet turn up.
};

}  // namespace agents::store
