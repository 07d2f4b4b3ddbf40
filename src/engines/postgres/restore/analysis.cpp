#include "engines/postgres/restore/analysis.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {

void analyze_new_rows(Link& link, const Capture& before, const Staged& staged) {
  const auto analyze = [&](const std::string& table) {
    std::ignore = link.run("ANALYZE (SKIP_LOCKED) " + table);
  };
  std::map<std::string, const rows::Table*> old_tables;
  for (const rows::Table& table : before.tables) old_tables[oid_of(table)] = &table;
  for (std::size_t i = 0; i < staged.reached.live.size(); ++i) {
    const rows::Table& table = staged.reached.tables[i];
    const rows::Table* old = old_tables[oid_of(table)];
    const auto is_old = [&](const rows::Column& column) {
      return std::ranges::count(old->columns, column) > 0;
    };
    const bool is_known = old != nullptr && !staged.rebuilt_tables.contains(table.name) &&
                          (old->note == table.note || std::ranges::all_of(table.columns, is_old));
    if (!table.pieces.empty() && !is_known) analyze(staged.reached.live[i].sql_name);
  }
  // Autovacuum never analyzes a partitioned table.
  for (const Entry& entry : staged.reached.entries) {
    if (entry.type == "TABLE" && contains(entry.create, "\nPARTITION BY ") &&
        std::ranges::count(before.entries, entry.oid, &Entry::oid) == 0) {
      analyze(qualified_name(entry.schema, entry.tag));
    }
  }
}

}  // namespace agents::engines::postgres
