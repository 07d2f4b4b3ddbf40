#pragma once

#include "base/advice.hpp"
#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// Gives the entries one spelling, whichever version of pg_dump wrote them, and one that a server
// of that major version reads.
void respell(Entries& entries, int server_version);

// For entries that were dumped without standard_conforming_strings. It leaves them alone if any of
// their strings cannot have been written so.
void undouble_backslashes(Entries& entries);

}  // namespace agents::engines::postgres
