#pragma once

#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// After the commit: gives the planner statistics of the tables that are new or have new columns.
// The application goes on meanwhile, and a failure is left for autovacuum to make up.
void analyze_new_rows(Link& link, const Capture& before, const Staged& staged);

}  // namespace agents::engines::postgres
