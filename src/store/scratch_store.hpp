#pragma once

#include <mutex>
#include <optional>

#include "agents/chunks.hpp"
#include "store/pack.hpp"
#include "store/store.hpp"

namespace agents::store {

// Holds states that are only looked at, in a file that vanishes with it. It also reads `base`,
// if there is one, and never adds to it.
class ScratchStore final : public ChunkStore {
 public:
  explicit ScratchStore(fs::path folder, Store* base = nullptr)
      : folder_(std::move(folder)), base_(base) {}

  Result<Digest> put(std::string_view data) override;
  Result<std::string> get(const Digest& id) override;
  bool is_lost(const Digest& id) const override;
  bool any_lost() const override { return base_ != nullptr && base_->any_lost(); }

  // As in Store.
  void distrust_stored_copies() { distrust_ = true; }

 private:
  fs::path folder_;
  Store* base_;
  bool distrust_ = false;
  std::mutex mutex_;
  std::optional<PackWriter> pack_;
};

}  // namespace agents::store
