#pragma once

#include "sql/hiding/hidden_columns.hpp"

namespace agents::sql {

// Also hides what is made of hidden columns: generated columns, partitions, foreign keys, views,
// routines, and the tables that triggers copy them to.
void spread(const Lineage& lineage, HiddenColumns& hidden);

}  // namespace agents::sql
