#include "rows/multiset_difference.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/parallel.hpp"
#include "rows/long_values.hpp"

namespace agents::rows {
namespace {

std::vector<const Piece*> pieces_not_in(std::span<const Piece> ours,
                                        std::span<const Piece> theirs) {
  std::map<RowSum, std::int64_t> copies;
  for (const Piece& piece : theirs) ++copies[piece.sum];
  std::vector<const Piece*> left;
  for (const Piece& piece : ours) {
    if (copies[piece.sum]-- <= 0) left.push_back(&piece);
  }
  return left;
}

std::uint64_t rows_in(const std::vector<const Piece*>& pieces) {
  std::uint64_t rows = 0;
  for (const Piece* piece : pieces) rows += piece->sum.rows;
  return rows;
}

// Such rows are not read side by side.
bool may_hold_huge_row(const Piece* piece) {
  return piece->sum.bytes >= kHugeRowBytes;
}

}  // namespace

Result<MultisetDifference> MultisetDifference::between(std::span<const Piece> before,
                                                       std::span<const Piece> after, const Job& job,
                                                       Projection projection,
                                                       std::uint64_t max_rows_in_memory) {
  MultisetDifference unmatched;
  unmatched.projection_ = std::move(projection);
  auto& [old_version, new_version] = unmatched.versions_;
  old_version.pieces = pieces_not_in(before, unmatched.projection_ ? after.first(0) : after);
  new_version.pieces = pieces_not_in(after, unmatched.projection_ ? before.first(0) : before);
  if (old_version.pieces.empty() || new_version.pieces.empty() ||
      rows_in(old_version.pieces) + rows_in(new_version.pieces) > max_rows_in_memory) {
    return unmatched;
  }
  const auto list = [&](std::size_t i) { return unmatched.list_rows(static_cast<Side>(i), job); };
  if (std::ranges::any_of(old_version.pieces, may_hold_huge_row)) {
    for (const std::size_t side : {0U, 1U}) TRY(list(side));
  } else {
    TRY(parallel_for(2, list));
  }
  unmatched.cancel_equal_rows();
  unmatched.claims_all_ = false;
  return unmatched;
}

const std::vector<const Piece*>& MultisetDifference::pieces(Side side) const {
  return versions_.at(static_cast<std::size_t>(side)).pieces;
}

bool MultisetDifference::claim(Side side, std::string_view line) {
  if (claims_all_) return true;
  const auto copies =
      std::ranges::equal_range(version(side).rows, hash_of(side, line), {}, &Entry::hash);
  return !copies.empty() && copies.front().claimed++ < copies.size();
}

Result<void> MultisetDifference::for_each(Side side, const LineSink& sink, const Job& job) {
  Version& read = version(side);
  if (read.lines) {
    for (const std::string& line : *read.lines) TRY(sink(line));
    return {};
  }
  for (Entry& row : read.rows) row.claimed = 0;
  std::vector<std::string> lines;
  std::uint64_t bytes = 0;
  const LineSink filter = [&](std::string_view line) {
    if (!claim(side, line)) return Result<void>();
    bytes += line.size() + sizeof(std::string);
    if (bytes <= bytes_to_keep_) lines.emplace_back(line);
    return sink(line);
  };
  for (const Piece* piece : read.pieces) TRY(read_piece(*piece, filter, job));
  if (bytes <= bytes_to_keep_) read.lines = std::move(lines);
  return {};
}

MultisetDifference::Hash MultisetDifference::hash_of(Side side, std::string_view line) const {
  return std::bit_cast<Hash>(projection_ ? Fingerprint::of(projection_(side, line))
                                         : Fingerprint::of(line));
}

Result<void> MultisetDifference::list_rows(Side side, const Job& job) {
  Version& listed = version(side);
  listed.rows.reserve(rows_in(listed.pieces));
  for (std::uint32_t i = 0; i < listed.pieces.size(); ++i) {
    const auto add = [&](std::string_view line) {
      listed.rows.push_back({.hash = hash_of(side, line), .piece = i});
      return Result<void>();
    };
    TRY(read_piece(*listed.pieces[i], add, job));
  }
  std::ranges::sort(listed.rows, {}, &Entry::hash);
  return {};
}

void MultisetDifference::cancel_equal_rows() {
  auto left = versions_[0].rows.begin();
  auto right = versions_[1].rows.begin();
  while (left != versions_[0].rows.end() && right != versions_[1].rows.end()) {
    if (left->hash == right->hash) {
      left++->claimed = right++->claimed = 1;
    } else {
      ++(left->hash < right->hash ? left : right);
    }
  }
  for (auto& [candidates, rows, lines] : versions_) {
    std::erase_if(rows, [](const Entry& row) { return row.claimed > 0; });
    std::vector<const Piece*> needed(candidates.size());
    for (const Entry& row : rows) needed[row.piece] = candidates[row.piece];
    std::erase(needed, nullptr);
    candidates = std::move(needed);
  }
}

}  // namespace agents::rows
