#include "engines/mysql/restore/row_changes.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/long_fields.hpp"

namespace agents::engines::mysql {
namespace {

using rows::Side;

// Beyond this, the rows are paired in a temporary file.
constexpr std::uint64_t kMaxBytesToPair = std::uint64_t{80} << 20U;
constexpr std::uint64_t kMaxBytesToKeep = std::uint64_t{2} << 20U;
constexpr std::uint64_t kBytesBesideARow = 120;

// At most.
std::uint64_t bytes_to_pair(const rows::MultisetDifference& unmatched) {
  std::uint64_t bytes = 0;
  for (const rows::Piece* piece : unmatched.pieces(Side::kBefore)) {
    bytes += piece->sum.bytes + (piece->sum.rows * kBytesBesideARow);
  }
  return bytes;
}

}  // namespace

Result<void> RowChanges::for_each(const Sinks& sinks) {
  if (!unmatched_) {
    unmatched_ = TRY(rows::MultisetDifference::between(before_.pieces, after_.pieces, job_));
    unmatched_->keep_up_to(kMaxBytesToKeep);
  }
  if (before_.key.empty() || before_.pieces.empty()) {
    if (sinks.deleted) TRY(unmatched_->for_each(Side::kBefore, sinks.deleted, job_));
    return sinks.inserted ? unmatched_->for_each(Side::kAfter, sinks.inserted, job_)
                          : Result<void>();
  }
  return bytes_to_pair(*unmatched_) > kMaxBytesToPair ? pair_on_disk(sinks) : pair_in_memory(sinks);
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

Result<void> RowChanges::read_old_rows(const rows::LineSink& sink) {
  std::string room;
  return unmatched_->for_each(
      Side::kBefore, [&](auto line) { return sink(rows::abridged(line, room, before_.key)); },
      job_);
}

Result<void> RowChanges::pass_on(std::string_view before, std::string_view line,
                                 const Sinks& sinks) const {
  if (!sinks.updated) return {};
  std::string room;
  const std::string_view after = rows::abridged(line, room, before_.key);
  return before == after ? Result<void>() : sinks.updated({before, after, line});
}

Result<void> RowChanges::pair_on_disk(const Sinks& sinks) {
  if (!spool_) {
    rows::RowSpool spool;
    const auto add_as = [&](Role role) {
      return [&, role](std::string_view line) { return spool.add(key_of(line), role, line); };
    };
    TRY(read_old_rows(add_as(Role::kOurs)));
    TRY(unmatched_->for_each(Side::kAfter, add_as(Role::kTheirs), job_));
    spool_ = std::move(spool);
  }
  const auto pair = [&](const rows::RowGroup& group) {
    const auto& [unused, old_rows, new_rows] = group.rows;
    if (old_rows.empty()) return sinks.inserted ? sinks.inserted(new_rows[0].line) : Result<void>();
    if (new_rows.empty()) return sinks.deleted ? sinks.deleted(old_rows[0].line) : Result<void>();
    return pass_on(old_rows[0].line, new_rows[0].line, sinks);
  };
  return spool_->for_each(pair, job_.context);
}

Result<void> RowChanges::pair_in_memory(const Sinks& sinks) {
  std::unordered_map<std::string, std::string> unpaired;
  const auto remember = [&](std::string_view line) {
    unpaired.emplace(key_of(line), line);
    return Result<void>();
  };
  const auto pair = [&](std::string_view line) {
    if (const auto old = unpaired.extract(key_of(line))) return pass_on(old.mapped(), line, sinks);
    return sinks.inserted ? sinks.inserted(line) : Result<void>();
  };
  TRY(read_old_rows(remember));
  TRY(unmatched_->for_each(Side::kAfter, pair, job_));
  if (!sinks.deleted) return {};
  for (const auto& [key, line] : unpaired) TRY(sinks.deleted(line));
  return {};
}

}  // namespace agents::engines::mysql
