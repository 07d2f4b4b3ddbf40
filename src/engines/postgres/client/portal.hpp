#pragma once

#include "engines/postgres/client/cursor.hpp"

namespace agents::engines::postgres {

// Runs a query through a cursor in the server, at most `batch` rows at a time. So it can be left
// half way without a cancel request, which would fail the transaction around it. It adds the
// types of its columns to `types`.
Result<std::unique_ptr<sql::Cursor>> open_portal(Link& link, std::string_view query,
                                                 std::uint64_t batch, TypeNames& types);

}  // namespace agents::engines::postgres
