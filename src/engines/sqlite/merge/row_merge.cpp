#include "engines/sqlite/merge/row_merge.hpp"

#include "base/errors.hpp"
#include "engines/sqlite/merge/table_text.hpp"

namespace agents::engines::sqlite {

Result<void> RowMerge::write() {
  const Table& ours = source_.table(Role::kOurs);
  const std::string merged = definition();
  is_new_ = merged != ours.definition || merge_.reshapes_rows() || !ours.has_addresses();
  if (is_new_) TRY(create_anew(merged));
  writer_ = TRY(TableWriter::open(draft_, key_, ours));
  if (writer_->table().has_hidden_rowid()) {
    rowids_ = TRY(RowidLedger::open(source_, merge_.columns(), draft_.versions().job().context));
  }
  const Ranges disputed = TRY(source_.ranges(merge_.extent()));
  auto range = disputed.begin();
  TRY(for_each_row(ours, is_new_ ? all_rowids() : disputed, [&](const TableRow& row) {
    while (row.rowid && range != disputed.end() && range->last < *row.rowid) ++range;
    const bool is_disputed = range != disputed.end() && (!row.rowid || range->first <= *row.rowid);
    return is_disputed ? offer(row) : writer_->insert(row);
  }));
  TRY(merge_.finish(std::bind_front(&RowMerge::edit, this)));
  return writer_->finish();
}

std::string RowMerge::definition() const {
  const Table& ours = source_.table(Role::kOurs);
  if (ours.kind == StoredTable::Kind::kVirtual) return ours.definition;
  Three<TableText> texts;
  for (const Role role : kRoles) texts[role] = TableText::parse(source_.table(role).definition);
  return compose_definition(ours.name, texts, source_, merge_.columns(), draft_.merge());
}

Result<void> RowMerge::create_anew(const std::string& definition) {
  draft_.edits[key_].removed.add_all();
  TRY(draft_->run("DROP TABLE " + source_.table(Role::kOurs).sql_name()));
  return draft_.define(key_, definition);
}

Result<void> RowMerge::offer(const TableRow& row) {
  if (TRY(merge_.offer(row.line))) return rowids_ ? rowids_->note_ours(row) : Result<void>();
  if (!is_new_) return {};
  std::string line = TRY(merge_.carry_over(row.line));
  const TableRow carried{row.rowid, std::move(line)};
  return carried.rowid || !rowids_ ? writer_->insert(carried)
                                   : writer_->insert_later(carried.rowid, carried.line);
}

Result<void> RowMerge::edit(std::optional<std::string_view> ours,
                            std::optional<std::string_view> merged) {
  if (!is_new_ && ours == merged) return {};
  std::optional<std::int64_t> rowid;
  if (rowids_ && ours) rowid = TRY(rowids_->take_ours(*ours, !merged));
  if (rowids_ && !ours && merged) rowid = TRY(rowids_->take_theirs(*merged));
  if (ours && !is_new_) TRY(writer_->remove(rowid, *ours));
  if (!merged) return {};
  return writer_->insert_later(rowid, *merged,
                               ours ? TableWriter::Claim::kOwn : TableWriter::Claim::kWhereFree);
}

}  // namespace agents::engines::sqlite
