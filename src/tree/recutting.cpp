#include "tree/recutting.hpp"

#include <algorithm>
#include <mutex>

#include "base/errors.hpp"
#include "store/blob.hpp"
#include "tree/content.hpp"

namespace agents::tree {

Result<void> Recutting::attempt(const Entry& file, const Entry& donor) {
  std::vector<Digest> attempt = {donor.link};
  add_losses(file.link, file.is_blob(), attempt);
  if (!attempts_.insert(std::move(attempt)).second) return {};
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

void Recutting::add_losses(const Digest& id, bool is_node, std::vector<Digest>& losses) const {
  if (!is_damaged_(id)) return;
  if (const auto node = is_node ? job_.store.get_node(id) : fail(ErrorCode::kDamaged, "lost")) {
    for (const Digest& link : node->nodes) add_losses(link, true, losses);
    for (const Digest& link : node->chunks) add_losses(link, false, losses);
  } else {
    losses.push_back(id);
  }
}

}  // namespace agents::tree
