#pragma once

#include <algorithm>
#include <functional>
#include <string_view>
#include <utility>
#include <vector>

namespace agents {

// The item with that key in a list that is sorted by `key`. Null if there is none.
template <class T, class Key>
[[nodiscard]] const T* find_sorted(const std::vector<T>& items, std::string_view wanted, Key key) {
  const auto found = std::ranges::lower_bound(items, wanted, std::less(), key);
  return found != items.end() && std::invoke(key, *found) == wanted ? &*found : nullptr;
}

// An item of an old list and its counterpart in a new one. At most one is null.
template <class T>
struct Counterparts {
  const T* before = nullptr;
  const T* after = nullptr;

  [[nodiscard]] const T& either() const { return after != nullptr ? *after : *before; }
};

// Pairs the items of two lists that are sorted by `key`, in that order.
template <class T, class Key>
[[nodiscard]] std::vector<Counterparts<T>> pair_up(const std::vector<T>& before,
                                                   const std::vector<T>& after, Key key) {
  std::vector<Counterparts<T>> pairs;
  auto left = before.begin();
  auto right = after.begin();
  while (left != before.end() || right != after.end()) {
    const bool both = left != before.end() && right != after.end();
    const bool take_left =
        both ? std::invoke(key, *left) <= std::invoke(key, *right) : left != before.end();
    const bool take_right =
        both ? std::invoke(key, *right) <= std::invoke(key, *left) : right != after.end();
    pairs.push_back({take_left ? &*left++ : nullptr, take_right ? &*right++ : nullptr});
  }
  return pairs;
}

}  // namespace agents
