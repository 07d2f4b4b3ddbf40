#include "engines/mysql/restore/row_changes.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::mysql {
namespace {

using rows::Side;

// Beyond this, the rows are paired in a temporary file.
constexpr std::uint64_t kMaxBytesToPair = std::uint64_t{80} << 20U;
constexpr std::uint64_t kMaxBytesToKeep = std::uint64_t{2} << 20U;
constexpr std::uint64_t kBytesBesideARow = 120;

}  // namespace

Result<void> RowChanges::for_each(const Sinks& sinks) {
  if (!unmatched_) {
    auto difference = TRY(rows::MultisetDifference::between(before_.pieces, after_.pieces, job_));
    unmatched_.emplace(std::move(difference), job_);
  }
  if (before_.key.empty() || before_.pieces.empty()) {
    if (sinks.deleted) TRY(unmatched_->read(Side::kBefore, sinks.deleted));
    return sinks.inserted ? unmatched_->read(Side::kAfter, sinks.inserted) : Result<void>();
  }
  return unmatched_->bytes_to_pair() > kMaxBytesToPair ? pair_on_disk(*unmatched_, sinks)
                                                       : pair_in_memory(*unmatched_, sinks);
}

std::uint64_t RowChanges::Unmatched::bytes_to_pair() const {
  std::uint64_t bytes = 0;
  for (const rows::Piece* piece : difference_.pieces(Side::kBefore)) {
    bytes += piece->sum.bytes + (piece->sum.rows * kBytesBesideARow);
  }
  return bytes;
}

Result<void> RowChanges::Unmatched::read(Side side, const rows::LineSink& sink) {
  std::optional<std::vector<std::string>>& kept = kept_.at(static_cast<std::size_t>(side));
  if (kept) {
    for (const std::string& line : *kept) TRY(sink(line));
    return {};
  }
  std::vector<std::string> lines;
  std::uint64_t bytes = 0;
  const auto keep = [&](std::string_view line) {
    bytes += line.size() + kBytesBesideARow;
    if (bytes <= kMaxBytesToKeep) lines.emplace_back(line);
    return sink(line);
  };
  difference_.rewind(side);
  TRY(difference_.for_each(side, keep, job_));
  if (bytes <= kMaxBytesToKeep) kept = std::move(lines);
  return {};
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

Result<void> RowChanges::pair_on_disk(Unmatched& unmatched, const Sinks& sinks) {
  if (!spool_) {
    rows::RowSpool spool;
    for (const Role role : {Role::kOurs, Role::kTheirs}) {
      const auto add = [&](std::string_view line) { return spool.add(key_of(line), role, line); };
      TRY(unmatched.read(role == Role::kOurs ? Side::kBefore : Side::kAfter, add));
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

Result<void> RowChanges::pair_in_memory(Unmatched& unmatched, const Sinks& sinks) const {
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
  TRY(unmatched.read(Side::kBefore, remember));
  TRY(unmatched.read(Side::kAfter, pair));
  if (!sinks.deleted) return {};
  for (const auto& [key, line] : unpaired) TRY(sinks.deleted(line));
  return {};
}

}  // namespace agents::engines::mysql
