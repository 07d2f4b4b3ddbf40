#pragma once

#include "agents/merge.hpp"
#include "engines/mysql/merge/prospect.hpp"

// Each of these blocks the merge for the rows that would break one constraint. If the live table
// has it too, it `is_old`, and the rows that break it already do not count.
namespace agents::engines::mysql {

Result<void> find_duplicates(Link& link, const Prospect& table, const TableParts::Key& key,
                             bool is_old, Merge& merge);

Result<void> find_failures(Link& link, const Prospect& table, const TableParts::Check& check,
                           bool is_old, Merge& merge);

// `parent` is null if that is in another database, where it stays as it is.
Result<void> find_orphans(Link& link, const Prospect& child, const TableParts::ForeignKey& key,
                          const Prospect* parent, bool is_old, Merge& merge);

}  // namespace agents::engines::mysql
