#include "store/reachability.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel.hpp"

// Nodes nest as deeply as a user's folders do, so nothing here recurses.
namespace agents::store {
namespace {

constexpr std::size_t kNodesAtOnce = 1024;

Result<void> check_chunks(const Node& node, const Job& job) {
  for (const Digest& chunk : node.chunks) job.context.advance(TRY(job.store.get(chunk)).size());
  return job.context.check();
}

}  // namespace

Result<void> check_links(const Node& node, const Job& job) {
  DigestSet seen;
  std::vector<Digest> pending;
  std::mutex mutex;
  const auto check = [&](const Node& each) -> Result<void> {
    TRY(check_chunks(each, job));
    const std::scoped_lock lock(mutex);
    for (const Digest& child : each.nodes) {
      if (seen.insert(child).second) pending.push_back(child);
    }
    return {};
  };
  TRY(check(node));
  while (!pending.empty()) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(pending.size(), kNodesAtOnce));
    const std::vector<Digest> batch(pending.end() - count, pending.end());
    pending.erase(pending.end() - count, pending.end());
    TRY(parallel_for(batch.size(),
                     [&](std::size_t i) { return job.store.get_node(batch[i]).and_then(check); }));
  }
  return {};
}

Result<std::optional<Error>> Reachability::visit(const Digest& root) {
  std::vector<Visit> path;
  TRY(enter(root, path));
  while (!path.empty()) {
    Visit& top = path.back();
    if (top.entered < top.children.size()) {
      const Digest child = top.children[top.entered++];
      TRY(enter(child, path));
    } else {
      inherit_damage(top.id, top.children);
      path.pop_back();
    }
  }
  const auto found = damage_.find(root);
  if (found == damage_.end()) return std::nullopt;
  return found->second;
}

void Reachability::forget_damage() {
  for (const auto& [id, error] : damage_) {
    reached_.erase(id);
    visited_nodes_.erase(id);
  }
  damage_.clear();
  lost_.clear();
}

Result<void> Reachability::enter(const Digest& id, std::vector<Visit>& path) {
  // The same bytes may be a node in one place and a user's file in another, hence two sets.
  if (!visited_nodes_.insert(id).second) return {};
  TRY(context_.check());
  reached_.insert(id);
  auto node = store_.get_node(id);
  if (!node) {
    if (node.error().code != ErrorCode::kDamaged) return Failure(node.error());
    damage_.emplace(id, std::move(node.error()));
    lost_.insert(id);
    return {};
  }
  std::vector<Digest> unseen;
  for (const Digest& chunk : node->chunks) {
    if (reached_.insert(chunk).second) unseen.push_back(chunk);
  }
  if (depth_ == Depth::kBytes) TRY(read_chunks(unseen));
  inherit_damage(id, node->chunks);
  path.push_back({id, std::move(node->nodes)});
  return {};
}

void Reachability::inherit_damage(const Digest& id, const std::vector<Digest>& links) {
  const auto first =
      std::ranges::find_if(links, [&](auto& link) { return damage_.contains(link); });
  if (first != links.end()) damage_.emplace(id, damage_.at(*first));
}

Result<void> Reachability::read_chunks(const std::vector<Digest>& ids) {
  std::mutex mutex;
  return parallel_for(ids.size(), [&](std::size_t i) -> Result<void> {
    const auto data = store_.get(ids[i]);
    if (!data && data.error().code != ErrorCode::kDamaged) return Failure(data.error());
    const std::scoped_lock lock(mutex);
    if (data) {
      bytes_read_ += data->size();
      context_.advance(data->size());
    } else {
      damage_.emplace(ids[i], data.error());
      lost_.insert(ids[i]);
    }
    return {};
  });
}

}  // namespace agents::store
