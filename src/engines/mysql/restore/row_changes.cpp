#include "engines/mysql/restore/row_changes.hpp"

#include <unordered_map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::mysql {
namespace {

// Beyond this, the rows are paired in several passes, each for a share of the keys.
constexpr std::uint64_t kMaxBytesToPair = std::uint64_t{256} << 20U;
constexpr std::uint64_t kBytesBesideARow = 120;

}  // namespace

Result<void> RowChanges::for_each(const Sinks& sinks) const {
  using rows::MultisetDifference;
  using rows::Side;
  const bool is_keyed = !before_.key.empty() && !before_.pieces.empty();
  auto unmatched =
      TRY(MultisetDifference::between(before_.pieces, after_.pieces, job_, {},
                                      is_keyed ? 0 : MultisetDifference::kMaxRowsInMemory));
  if (!is_keyed) {
    if (sinks.deleted) TRY(unmatched.for_each(Side::kBefore, sinks.deleted, job_));
    return sinks.inserted ? unmatched.for_each(Side::kAfter, sinks.inserted, job_) : Result<void>();
  }
  std::uint64_t bytes = 0;
  for (const rows::Piece* piece : unmatched.pieces(Side::kBefore)) {
    bytes += piece->sum.bytes + (piece->sum.rows * kBytesBesideARow);
  }
  const std::uint64_t shares = (bytes / kMaxBytesToPair) + 1;
  for (std::uint64_t share = 0; share < shares; ++share) {
    TRY(pair_by_key(unmatched.pieces(Side::kBefore), unmatched.pieces(Side::kAfter), share, shares,
                    sinks));
  }
  return {};
}

std::string RowChanges::key_of(std::string_view line) const {
  const std::vector<std::string_view> fields = split(line, '\t');
  std::string key;
  for (const std::size_t i : before_.key) key.append(fields.at(i)).push_back('\t');
  return key;
}

Result<void> RowChanges::pair_by_key(std::span<const rows::Piece* const> before,
                                     std::span<const rows::Piece* const> after, std::uint64_t share,
                                     std::uint64_t shares, const Sinks& sinks) const {
  const auto is_ours = [&](const std::string& key) {
    return shares == 1 || std::hash<std::string>()(key) % shares == share;
  };
  std::unordered_map<std::string, std::string> unpaired;
  const auto remember = [&](std::string_view line) {
    if (std::string key = key_of(line); is_ours(key)) unpaired.emplace(std::move(key), line);
    return Result<void>();
  };
  const auto pair = [&](std::string_view line) {
    const std::string key = key_of(line);
    if (!is_ours(key)) return Result<void>();
    const auto old = unpaired.extract(key);
    if (!old) return sinks.inserted ? sinks.inserted(line) : Result<void>();
    return sinks.updated && old.mapped() != line ? sinks.updated(old.mapped(), line)
                                                 : Result<void>();
  };
  for (const rows::Piece* piece : before) TRY(rows::read_piece(*piece, remember, job_));
  for (const rows::Piece* piece : after) TRY(rows::read_piece(*piece, pair, job_));
  if (!sinks.deleted) return {};
  for (const auto& [key, line] : unpaired) TRY(sinks.deleted(line));
  return {};
}

}  // namespace agents::engines::mysql
