#pragma once

#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/schema.hpp"
#include "output/html/markup.hpp"

namespace agents::web {

struct DiagramTable {
  TableInfo info;
  std::string href;
  std::string change;  // In a few words. Empty if it has not changed.
  ChangeKind kind = ChangeKind::kModified;
};

// An SVG picture with a box for each table, and an arrow from each foreign key to what it refers
// to, which stands further left.
[[nodiscard]] output::html::Html render_diagram(const std::vector<DiagramTable>& tables);

}  // namespace agents::web
