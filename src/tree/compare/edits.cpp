#include "tree/compare/edits.hpp"

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "tree/compare/common_subsequence.hpp"

namespace agents::tree {
namespace {

// One text's tokens, as numbers that are equal where the tokens are.
class Tokens {
 public:
  using Numbers = std::unordered_map<std::string_view, std::uint32_t>;

  Tokens(std::string_view text, Tokenizer token_size, Numbers& numbers)
      : rest_(text), token_size_(token_size) {
    while (!text.empty()) {
      const std::string_view token = text.substr(0, token_size(text));
      values_.push_back(numbers.try_emplace(token, numbers.size()).first->second);
      text.remove_prefix(token.size());
    }
  }

  // By their numbers, which tokens occur.
  [[nodiscard]] std::vector<bool> occurring(std::size_t numbers) const {
    std::vector<bool> occurs(numbers);
    for (const std::uint32_t value : values_) occurs[value] = true;
    return occurs;
  }

  // Those that could be common. Dropping the others keeps a rewritten text cheap.
  std::span<const std::uint32_t> narrow_to(const std::vector<bool>& in_other) {
    for (const std::uint32_t value : values_) kept_.push_back(in_other[value]);
    std::erase_if(values_, [&](std::uint32_t value) { return !in_other[value]; });
    return values_;
  }

  // `common` goes by what narrow_to() gave.
  void keep(const std::vector<bool>& common) {
    std::size_t candidate = 0;
    for (auto&& kept : kept_) kept = kept && common[candidate++];
  }

  [[nodiscard]] bool at_end() const { return rest_.empty(); }

  // Moves on past the next common token, and gives the text up to it.
  std::string_view take_changed() {
    std::size_t size = 0;
    for (; next_ < kept_.size() && !kept_[next_]; ++next_) size += token_size_(rest_.substr(size));
    const std::string_view changed = rest_.substr(0, size);
    rest_.remove_prefix(size);
    if (!at_end()) rest_.remove_prefix(token_size_(rest_));
    ++next_;
    return changed;
  }

 private:
  std::string_view rest_;
  Tokenizer token_size_;
  std::vector<std::uint32_t> values_;
  std::vector<bool> kept_;
  std::size_t next_ = 0;
};

}  // namespace

std::deque<Edit> find_edits(std::string_view before, std::string_view after, Tokenizer token_size) {
  Tokens::Numbers numbers;
  Tokens old_tokens(before, token_size, numbers);
  Tokens new_tokens(after, token_size, numbers);
  const std::vector<bool> in_old = old_tokens.occurring(numbers.size());
  const std::vector<bool> in_new = new_tokens.occurring(numbers.size());
  const Common common =
      common_subsequence(old_tokens.narrow_to(in_new), new_tokens.narrow_to(in_old));
  old_tokens.keep(common.in_a);
  new_tokens.keep(common.in_b);

  std::deque<Edit> edits;
  while (!old_tokens.at_end() || !new_tokens.at_end()) {
    const Edit edit{old_tokens.take_changed(), new_tokens.take_changed()};
    if (!edit.before.empty() || !edit.after.empty()) edits.push_back(edit);
  }
  return edits;
}

}  // namespace agents::tree
