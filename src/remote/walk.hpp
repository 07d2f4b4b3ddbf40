#pragma once

#include <functional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/hash.hpp"
#include "remote/repository.hpp"
#include "store/store.hpp"

// Follows the links below checkpoints a level at a time, so that nodes can be fetched in bulk.
namespace agents::remote {

using Checkpoints = std::vector<catalog::Checkpoint>;
// The chunks that could not be had, and why.
using Losses = std::unordered_map<Digest, Error, DigestHash>;

[[nodiscard]] std::vector<Digest> ids_of(const Losses& losses);

// It is called from several threads at once, and fails with kDamaged for bytes that it rejects.
using ChunkSink = std::function<Result<void>(const Digest& id, std::string_view bytes)>;
// Gives the sink the plain bytes of each.
using NodeSource = std::function<Result<Losses>(const std::vector<Digest>& ids, const ChunkSink&)>;

// Without its payload. It takes no more memory than the bytes do.
Result<Node> decode_links(std::string_view bytes);

struct Reach {
  std::vector<Digest> ids;  // Each once: the nodes from the top down, and then the plain chunks.
  Losses lost;              // The nodes that could not be followed.
};

Result<Reach> walk(const Checkpoints& checkpoints, const NodeSource& source);

// For each root that leads to one of the losses, such a loss.
Result<Losses> spoiled_roots(const Checkpoints& checkpoints, const Losses& losses,
                             const NodeSource& source);
// The same by the checkpoints' ids.
Result<Errors> spoiled_checkpoints(const Checkpoints& checkpoints, const Losses& losses,
                                   const NodeSource& source);

// The store and the context must outlive it.
[[nodiscard]] NodeSource nodes_in(store::Store& store, const Context& context);

}  // namespace agents::remote
