#pragma once

#include "engines/sqlite/checkpoint/snapshot.hpp"

// The two ways to make an open database hold a snapshot.
namespace agents::engines::sqlite {

// Writes only the pages that differ from `present`, inside the connection's write transaction.
// Needs Header::can_overwrite().
Result<void> write_changed_pages(const sqlite_api::Database& database, const store::Blob& present,
                                 const store::Blob& target, const Job& job);

// Writes every page through the backup API and commits. That API takes its own lock, so this ends
// the connection's write transaction first, and fails with kBusy if a writer slips in between.
Result<void> write_all_pages(const sqlite_api::Database& database, const store::Blob& target,
                             const Job& job);

}  // namespace agents::engines::sqlite
