#include "remote/walk.hpp"

#include <algorithm>
#include <mutex>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace agents::remote {
namespace {

using NodeVisitor = std::function<void(const Digest& id, const Node& node)>;

// Calls `visit` once for each node that can be read, from one thread at a time.
Result<Reach> visit_nodes(const Checkpoints& checkpoints, const NodeSource& source,
                          const NodeVisitor& visit) {
  Reach reach;
  store::DigestSet seen;
  std::vector<Digest> next;
  const auto enter = [&](const Digest& id) {
    if (seen.insert(id).second) next.push_back(id);
  };
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    for (const catalog::Member& member : checkpoint.members) enter(member.manifest.root);
  }
  std::mutex mutex;
  const auto follow = [&](const Digest& id, std::string_view bytes) -> Result<void> {
    const Node node = TRY(decode_links(bytes));
    const std::scoped_lock lock(mutex);
    std::ranges::for_each(node.nodes, enter);
    visit(id, node);
    return {};
  };
  while (!next.empty()) {
    const std::vector<Digest> level = std::exchange(next, {});
    reach.ids.insert(reach.ids.end(), level.begin(), level.end());
    reach.lost.merge(TRY(source(level, follow)));
  }
  return reach;
}

}  // namespace

std::vector<Digest> ids_of(const Losses& losses) {
  std::vector<Digest> ids;
  ids.reserve(losses.size());
  for (const auto& [id, error] : losses) ids.push_back(id);
  return ids;
}

Result<Node> decode_links(std::string_view bytes) {
  Decoder in(bytes);
  Node node;
  for (auto* links : {&node.nodes, &node.chunks}) {
    std::string_view digests = in.raw(in.count() * sizeof(Digest));
    links->reserve(digests.size() / sizeof(Digest));
    for (; !digests.empty(); digests.remove_prefix(sizeof(Digest))) {
      links->push_back(hash_from<Digest>(digests));
    }
  }
  in.text();
  TRY(in.finish("node"));
  return node;
}

Result<Reach> walk(const Checkpoints& checkpoints, const NodeSource& source) {
  store::DigestSet seen;
  std::vector<Digest> chunks;
  Reach reach = TRY(visit_nodes(checkpoints, source, [&](const Digest&, const Node& node) {
    for (const Digest& chunk : node.chunks) {
      if (seen.insert(chunk).second) chunks.push_back(chunk);
    }
  }));
  // The same bytes may be a node in one place and a user's file in another.
  for (const Digest& node : reach.ids) seen.erase(node);
  std::ranges::copy_if(chunks, std::back_inserter(reach.ids),
                       [&](const Digest& chunk) { return seen.contains(chunk); });
  return reach;
}

Result<Losses> spoiled_roots(const Checkpoints& checkpoints, const Losses& losses,
                             const NodeSource& source) {
  Losses spoiled;
  if (losses.empty()) return spoiled;
  std::unordered_multimap<Digest, Digest, DigestHash> parents;
  const Reach reach = TRY(visit_nodes(checkpoints, source, [&](const Digest& id, const Node& node) {
    for (const Digest& child : node.nodes) parents.emplace(child, id);
    if (losses.contains(id)) spoiled.emplace(id, losses.at(id));
    for (const Digest& chunk : node.chunks) {
      if (losses.contains(chunk)) spoiled.emplace(id, losses.at(chunk));
    }
  }));
  for (const auto& [id, error] : reach.lost) {
    spoiled.emplace(id, losses.contains(id) ? losses.at(id) : error);
  }
  std::vector<Digest> pending = ids_of(spoiled);
  while (!pending.empty()) {
    const Digest child = pending.back();
    pending.pop_back();
    for (auto [parent, end] = parents.equal_range(child); parent != end; ++parent) {
      if (spoiled.emplace(parent->second, spoiled.at(child)).second) {
        pending.push_back(parent->second);
      }
    }
  }
  return spoiled;
}

Result<Errors> spoiled_checkpoints(const Checkpoints& checkpoints, const Losses& losses,
                                   const NodeSource& source) {
  const Losses roots = TRY(spoiled_roots(checkpoints, losses, source));
  Errors errors;
  for (const catalog::Checkpoint& checkpoint : checkpoints) {
    for (const catalog::Member& member : checkpoint.members) {
      const auto loss = roots.find(member.manifest.root);
      if (loss != roots.end()) errors.emplace(checkpoint.id, loss->second);
    }
  }
  return errors;
}

NodeSource nodes_in(store::Store& store, const Context& context) {
  return [&](const std::vector<Digest>& ids, const ChunkSink& sink) -> Result<Losses> {
    Losses losses;
    std::mutex mutex;
    TRY(parallel_for(ids.size(), [&](std::size_t i) -> Result<void> {
      TRY(context.check());
      auto taken = store.get(ids[i]).and_then([&](auto&& bytes) { return sink(ids[i], bytes); });
      if (taken || taken.error().code != ErrorCode::kDamaged) return taken;
      const std::scoped_lock lock(mutex);
      losses.emplace(ids[i], std::move(taken.error()));
      return {};
    }));
    return losses;
  };
}

}  // namespace agents::remote
