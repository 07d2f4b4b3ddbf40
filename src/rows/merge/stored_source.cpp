#include "rows/merge/stored_source.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"

namespace agents::rows {
namespace {

constexpr std::size_t kMergedPieceBytes = std::size_t{64} << 10U;

class PieceFiller {
 public:
  explicit PieceFiller(const Job& job) : writer_({}, job) {}

  Result<void> add(std::string_view line) {
    TRY(writer_.add(line));
    bytes_ += line.size() + 1;
    return bytes_ < kMergedPieceBytes ? Result<void>() : cut();
  }
  Result<void> cut() {
    bytes_ = 0;
    return writer_.cut();
  }
  Result<std::vector<Piece>> finish() {
    return cut().and_then([this] { return writer_.finish(); });
  }

 private:
  PieceWriter writer_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::vector<bool> StoredSource::within(Role role, Extent extent) const {
  const std::vector<Piece>& pieces = tables_[role]->pieces;
  std::vector<bool> chosen(pieces.size(), true);
  if (extent == Extent::kAll || tables_.base == nullptr) return chosen;
  std::map<RowSum, Three<std::size_t>> copies;
  for (const Role each : kRoles) {
    for (const Piece& piece : tables_[each]->pieces) ++copies[piece.sum][each];
  }
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    auto& [base, ours, theirs] = copies[pieces[i].sum];
    if (base == 0 || theirs == 0 || (extent == Extent::kDisputed && ours == 0)) continue;
    chosen[i] = false;
    --base;
    --theirs;
    if (extent == Extent::kDisputed) --ours;
  }
  return chosen;
}

Result<void> StoredSource::read(Role role, Extent extent, const LineSink& sink) {
  if (tables_[role] == nullptr) return {};
  const std::vector<bool> chosen = within(role, extent);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    if (chosen[i]) TRY(read_piece(tables_[role]->pieces[i], sink, job_));
  }
  return {};
}

Value StoredSource::value_of(Role role, const ColumnShape& column, std::string_view field) const {
  const std::vector<Column>& columns = tables_[role]->columns;
  const auto found = std::ranges::find(columns, column.name, &Column::name);
  const Column stored = found == columns.end() ? Column() : *found;
  std::optional<std::string> text = decode_as_utf8(field, stored.charset);
  return text ? take_value(stored.kind, std::move(*text)) : Value();
}

Result<std::vector<Piece>> StoredSource::merged_pieces(TableMerge& merge) {
  const bool reshapes = merge.reshapes_rows();
  const std::vector<bool> chosen = within(Role::kOurs, merge.extent());
  std::vector<Piece> pieces;
  PieceFiller filler(job_);
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Piece& piece = tables_.ours->pieces[i];
    bool stays = !reshapes;
    std::vector<std::string> rest;  // Its rows so far, while it may stay as it is.
    const auto sort_out = [&](std::string_view line) -> Result<void> {
      if (TRY(merge.offer(line))) {
        stays = false;
        for (const std::string& earlier : std::exchange(rest, {})) TRY(filler.add(earlier));
        return {};
      }
      if (reshapes) return filler.add(TRY(merge.carry_over(line)));
      if (!stays) return filler.add(line);
      rest.emplace_back(line);
      return {};
    };
    if (chosen[i]) TRY(read_piece(piece, sort_out, job_));
    if (stays) pieces.push_back(piece);
    TRY(filler.cut());
  }
  TRY(merge.finish_rows(std::bind_front(&PieceFiller::add, &filler)));
  std::ranges::move(TRY(filler.finish()), std::back_inserter(pieces));
  return pieces;
}

}  // namespace agents::rows
