#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

namespace agents::web {

// The values that were stored last, for any number of threads.
template <class Value>
class Memo {
 public:
  using Shared = std::shared_ptr<const Value>;

  explicit Memo(std::size_t capacity) : capacity_(capacity) {}

  // Null if there is none.
  [[nodiscard]] Shared find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    return found == entries_.end() ? nullptr : found->second;
  }

  Shared store(std::string key, Value value) {
    Shared shared = std::make_shared<const Value>(std::move(value));
    const std::scoped_lock lock(mutex_);
    std::erase_if(entries_, [&](const Entry& entry) { return entry.first == key; });
    entries_.emplace_front(std::move(key), shared);
    if (entries_.size() > capacity_) entries_.pop_back();
    return shared;
  }

 private:
  using Entry = std::pair<std::string, Shared>;

  std::size_t capacity_;
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
};

}  // namespace agents::web
