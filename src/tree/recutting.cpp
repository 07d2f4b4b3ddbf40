#include "tree/recutting.hpp"

#include <algorithm>
#include <iterator>
#include <mutex>
#include <vector>

#include "base/errors.hpp"
#include "store/blob.hpp"
#include "tree/content.hpp"

namespace agents::tree {

Result<void> Recutting::attempt(const Entry& file, const Entry& donor) {
  if (!attempts_.emplace(donor.link, losses_of(file)).second) return {};
  if (!donor.is_blob()) {
    TRY(job_.store.put(TRY(load_content(donor, job_)).substr(0, file.size)));
    return {};
  }
  const store::Blob blob = TRY(store::load_blob(donor.link, job_.store));
  store::BlobReader reader(blob, job_.store);
  std::mutex mutex;
  const store::ReadAt read = [&](std::uint64_t offset, std::span<char> buffer) -> Result<void> {
    const std::scoped_lock lock(mutex);
    TRY(reader.read_at(offset, buffer));
    return {};
  };
  const Entry start{.size = std::min(file.size, donor.size)};
  TRY(store_file(read, start.size, job_));
  if (!start.is_blob()) return {};
  const store::Blob evenly = TRY(store::capture_blob(start.size, kFileChunkSize, read, {}, job_));
  TRY(store::save_blob(evenly, job_.store));
  return {};
}

std::set<Digest> Recutting::losses_of(const Entry& file) const {
  if (!file.is_blob()) return {file.link};
  std::set<Digest> losses;
  std::set<Digest> seen;
  for (std::vector<Digest> pending = {file.link}; !pending.empty();) {
    const Digest id = pending.back();
    pending.pop_back();
    if (!is_damaged_(id) || !seen.insert(id).second) continue;
    if (const auto node = job_.store.get_node(id)) {
      pending.insert(pending.end(), node->nodes.begin(), node->nodes.end());
      std::ranges::copy_if(node->chunks, std::inserter(losses, losses.end()), is_damaged_);
    } else {
      losses.insert(id);
    }
  }
  return losses;
}

}  // namespace agents::tree
