#pragma once

#include <optional>
#include <unordered_map>

#include "agents/checkpointable.hpp"
#include "store/store.hpp"

namespace agents::store {

// Reads and checks everything that `node` links to, and fails at the first damage.
Result<void> check_links(const Node& node, const Job& job);

// Follows the links below manifests. A part that several of them share is visited once.
class Reachability {
 public:
  enum class Depth {
    kLinks,  // Reads the nodes, and takes the chunks that they name on trust.
    kBytes,  // Reads and checks every chunk.
  };

  Reachability(Store& store, Depth depth, const Context& context)
      : store_(store), depth_(depth), context_(context) {}

  // The first damage below `root`, if any. It fails only if it could not look.
  Result<std::optional<Error>> visit(const Digest& root);

  // Makes the next visits look again at all that was damaged, and at nothing else.
  void forget_damage();

  // The chunks that could not be read. A lost node hides whatever else is lost below it.
  [[nodiscard]] const DigestSet& lost() const { return lost_; }
  // Whether it is one of those, or a node that leads to one.
  [[nodiscard]] bool is_damaged(const Digest& id) const { return damage_.contains(id); }
  [[nodiscard]] const DigestSet& reached() const { return reached_; }
  [[nodiscard]] bool found_damage() const { return !damage_.empty(); }
  [[nodiscard]] std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  // A node whose children are being visited.
  struct Visit {
    Digest id;
    std::vector<Digest> children;
    std::size_t entered = 0;
  };

  Result<void> enter(const Digest& id, std::vector<Visit>& path);
  void inherit_damage(const Digest& id, const std::vector<Digest>& links);
  Result<void> read_chunks(const std::vector<Digest>& ids);

  Store& store_;
  Depth depth_;
  const Context& context_;
  DigestSet reached_;
  DigestSet visited_nodes_;
  DigestSet lost_;
  std::unordered_map<Digest, Error, DigestHash> damage_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace agents::store
