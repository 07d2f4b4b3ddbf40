#include "tree/compare/common_subsequence.hpp"

#include <cstddef>

namespace agents::tree {
namespace {

// A search over N edits takes N * N / 2 steps. It is repeated from where it ended, and after the
// first few times it looks less far ahead, so that an edit costs only some steps.
constexpr std::size_t kFarSearches = 32;
constexpr std::size_t kFarEdits = 1024;
constexpr std::size_t kNearEdits = 24;

// The furthest that some number of deletions and insertions can get.
struct PathEnd {
  std::size_t a = 0;  // How much of each sequence is used up.
  std::size_t b = 0;
  std::size_t run = 0;    // The matches since the last edit.
  bool inserted = false;  // Whether that edit was an insertion.
  bool exists = false;
};

class Search {
 public:
  Search(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b) : a_(a), b_(b) {}

  // Marks the matches on the best path from `start`, and returns where that ends.
  PathEnd run(PathEnd start, std::size_t most_edits, Common& common) {
    ends_.assign(1, slide({.a = start.a, .b = start.b, .exists = true}));
    std::size_t edits = 0;
    std::size_t deletions = 0;
    while (edits < most_edits && !is_end(at(edits, deletions))) deletions = widen(edits++);
    const PathEnd end = at(edits, deletions);
    for (std::size_t back = 0; back <= edits; ++back) {
      const PathEnd& step = at(edits - back, deletions);
      for (std::size_t i = 1; i <= step.run; ++i) {
        common.in_a[step.a - i] = common.in_b[step.b - i] = true;
      }
      if (!step.inserted) --deletions;
    }
    return end;
  }

 private:
  [[nodiscard]] const PathEnd& at(std::size_t edits, std::size_t deletions) const {
    return ends_[(edits * (edits + 1) / 2) + deletions];
  }

  [[nodiscard]] bool is_end(const PathEnd& end) const {
    return end.a == a_.size() && end.b == b_.size();
  }

  [[nodiscard]] PathEnd slide(PathEnd end) const {
    for (; end.a < a_.size() && end.b < b_.size() && a_[end.a] == b_[end.b]; ++end.a, ++end.b) {
      ++end.run;
    }
    return end;
  }

  // Adds the paths with one more edit, and says how many deletions the furthest of them has.
  std::size_t widen(std::size_t edits) {
    std::size_t best = 0;
    std::size_t furthest = 0;
    for (std::size_t deletions = 0; deletions <= edits + 1; ++deletions) {
      PathEnd next;
      if (deletions <= edits) {
        const PathEnd& last = at(edits, deletions);
        if (last.exists && last.b < b_.size()) next = {last.a, last.b + 1, 0, true, true};
      }
      if (deletions > 0) {
        const PathEnd& last = at(edits, deletions - 1);
        if (last.exists && last.a < a_.size() && (!next.exists || last.a >= next.a)) {
          next = {last.a + 1, last.b, 0, false, true};
        }
      }
      if (next.exists) next = slide(next);
      if (next.a + next.b > furthest) {
        furthest = next.a + next.b;
        best = deletions;
      }
      ends_.push_back(next);
    }
    return best;
  }

  std::span<const std::uint32_t> a_;
  std::span<const std::uint32_t> b_;
  std::vector<PathEnd> ends_;  // By the number of edits, then by how many of them are deletions.
};

}  // namespace

Common common_subsequence(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b) {
  Common common{std::vector<bool>(a.size()), std::vector<bool>(b.size())};
  // A shared ending is matched first, so that one long insertion does not exhaust the search.
  while (!a.empty() && !b.empty() && a.back() == b.back()) {
    a = a.first(a.size() - 1);
    b = b.first(b.size() - 1);
    common.in_a[a.size()] = common.in_b[b.size()] = true;
  }
  Search search(a, b);
  PathEnd end;
  for (std::size_t searches = 0; end.a < a.size() && end.b < b.size(); ++searches) {
    end = search.run(end, searches < kFarSearches ? kFarEdits : kNearEdits, common);
  }
  return common;
}

}  // namespace agents::tree
