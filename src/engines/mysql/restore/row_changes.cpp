#include "engines/mysql/restore/row_changes.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::mysql {
namespace {

// Beyond this, the rows are paired in a temporary file.
constexpr std::uint64_t kMaxBytesToPair = std::uint64_t{80} << 20U;
constexpr std::uint64_t kBytesBesideARow = 120;

}  // namespace

Result<void> RowChanges::for_each(const Sinks& sinks) {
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
  const Pieces before = unmatched.pieces(Side::kBefore);
  const Pieces after = unmatched.pieces(Side::kAfter);
  return bytes > kMaxBytesToPair ? pair_on_disk(before, after, sinks)
                                 : pair_in_memory(before, after, sinks);
}

// The length comes first, so that numbers sort in their order.
std::string RowChanges::key_of(std::string_view line) const {
  const std::vector<std::string_view> fields = split(line, '\t');
  std::string key;
  for (const std::size_t i : before_.key) {
    key.push_back(static_cast<char>(std::min<std::size_t>(fields.at(i).size(), INT8_MAX)));
    key.append(fields[i]).push_back('\t');
  }
  return key;
}

Result<void> RowChanges::pair_on_disk(Pieces before, Pieces after, const Sinks& sinks) {
  if (!spool_) {
    rows::RowSpool spool;
    for (const Role role : {Role::kOurs, Role::kTheirs}) {
      const auto add = [&](std::string_view line) { return spool.add(key_of(line), role, line); };
      for (const rows::Piece* piece : role == Role::kOurs ? before : after)
        TRY(rows::read_piece(*piece, add, job_));
    }
    spool_ = std::move(spool);
  }
  const auto pair = [&](const rows::RowGroup& group) {
    const auto& [unused, old_rows, new_rows] = group.rows;
    if (old_rows.empty()) return sinks.inserted ? sinks.inserted(new_rows[0].line) : Result<void>();
    if (new_rows.empty()) return sinks.deleted ? sinks.deleted(old_rows[0].line) : Result<void>();
    const bool is_wanted = sinks.updated && old_rows[0].line != new_rows[0].line;
    return is_wanted ? sinks.updated(old_rows[0].line, new_rows[0].line) : Result<void>();
  };
  return spool_->for_each(pair, job_.context);
}

Result<void> RowChanges::pair_in_memory(Pieces before, Pieces after, const Sinks& sinks) const {
  std::unordered_map<std::string, std::string> unpaired;
  const auto remember = [&](std::string_view line) {
    unpaired.emplace(key_of(line), line);
    return Result<void>();
  };
  const auto pair = [&](std::string_view line) {
    const auto old = unpaired.extract(key_of(line));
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
