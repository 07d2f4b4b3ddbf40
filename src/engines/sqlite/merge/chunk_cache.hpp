#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/hash.hpp"

namespace agents::engines::sqlite {

// Keeps the chunks that were read last. The versions of a merge share most of theirs, and each is
// read several times.
class ChunkCache final : public ChunkStore {
 public:
  explicit ChunkCache(ChunkStore& store) : store_(store) {}

  Result<std::string> get(const Digest& id) override {
    const std::scoped_lock lock(mutex_);
    if (const auto found = chunks_.find(id); found != chunks_.end()) return found->second;
    std::string chunk = TRY(store_.get(id));
    if (bytes_ > kMaxBytes) chunks_.clear();
    bytes_ = (chunks_.empty() ? 0 : bytes_) + chunk.size();
    return chunks_[id] = std::move(chunk);
  }

  Result<Digest> put(std::string_view data) override { return store_.put(data); }
  bool is_lost(const Digest& id) const override { return store_.is_lost(id); }
  bool any_lost() const override { return store_.any_lost(); }

 private:
  static constexpr std::size_t kMaxBytes = std::size_t{16} << 20U;

  ChunkStore& store_;
  std::mutex mutex_;
  std::unordered_map<Digest, std::string, DigestHash> chunks_;
  std::size_t bytes_ = 0;
};

}  // namespace agents::engines::sqlite
