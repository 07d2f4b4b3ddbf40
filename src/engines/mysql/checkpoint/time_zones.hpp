#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// A generated column or an index that is computed from a TIMESTAMP holds what the time zone of the
// row's writer gave, and the server does not record that zone. So each such row is stored with an
// offset that gives the same values, and is written under it.
struct ZoneProbe {
  // The name under which the offset is stored. It is NULL for UTC, and kUnknown if none fits.
  static constexpr std::string_view kColumn = "(time zone of generated values)";
  static constexpr std::string_view kUnknown = "unknown";

  // The expression for a row's offset. Empty if nothing in the table depends on one.
  std::string selection;
  // One for each index whose values are nowhere else. The expression reads the table again under
  // these, so a session that locks it must lock them too.
  std::vector<std::string> aliases;

  [[nodiscard]] static ZoneProbe of(std::string_view table, std::string_view create_table);
};

[[nodiscard]] inline bool has_zone_column(const rows::Table& table) {
  return !table.columns.empty() && table.columns.back().name == ZoneProbe::kColumn;
}

}  // namespace agents::engines::mysql
