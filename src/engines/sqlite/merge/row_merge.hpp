#pragma once

#include <optional>
#include <string>

#include "engines/sqlite/merge/draft.hpp"
#include "engines/sqlite/merge/image_source.hpp"
#include "engines/sqlite/merge/rowid_ledger.hpp"
#include "engines/sqlite/merge/table_writer.hpp"
#include "rows/merge/table_merge.hpp"

namespace agents::engines::sqlite {

// Merges a table that both sides have changed into the draft: in place, or by creating it anew if
// its definition changes.
class RowMerge {
 public:
  RowMerge(Draft& draft, std::string key, ImageSource source)
      : draft_(draft),
        key_(std::move(key)),
        source_(std::move(source)),
        merge_(source_.table(Role::kOurs).name, source_, draft.merge(),
               draft.versions().job().context) {}

  // As in TableMerge.
  Result<std::optional<Role>> plan() { return merge_.plan(); }
  Result<void> write();

 private:
  [[nodiscard]] std::string definition() const;
  Result<void> create_anew(const std::string& definition);
  Result<void> offer(const TableRow& row);
  Result<void> edit(std::optional<std::string_view> ours, std::optional<std::string_view> merged);

  Draft& draft_;
  std::string key_;
  ImageSource source_;
  rows::TableMerge merge_;
  bool is_new_ = false;
  std::optional<TableWriter> writer_;
  std::optional<RowidLedger> rowids_;
};

}  // namespace agents::engines::sqlite
