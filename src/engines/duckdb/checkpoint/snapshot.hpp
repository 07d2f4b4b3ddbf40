#pragma once

#include <map>
#include <string>

#include "agents/checkpointable.hpp"
#include "engines/database_file.hpp"
#include "engines/duckdb/client/locked_file.hpp"
#include "engines/file_mark.hpp"
#include "store/blob.hpp"

namespace agents::engines::duckdb {

// The bytes of a database's files at one instant, whatever condition they were in.
struct Snapshot {
  Condition condition = Condition::kAbsent;
  FileMetadata metadata;
  store::Blob headers;
  store::Blob blocks;                       // The rest of the file, so that chunks are blocks.
  std::map<std::string, store::Blob> logs;  // By their ending; none is empty.
};

// `previous` only saves work.
Result<Snapshot> capture_snapshot(const LockedFile& database, const Snapshot& previous,
                                  const Job& job);
// As Checkpointable::capture. It reads no block if nothing has changed since `previous`.
Result<Manifest> capture_database(const LockedFile& database, const Manifest* previous,
                                  const Job& job);

// `mark` is the one that was taken just before this very snapshot, if any.
Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store,
                               const FileMark* mark = nullptr);
Result<Snapshot> load_snapshot(const Manifest& manifest, ChunkStore& store);
// For a `previous`. It is empty if there is none, or if it cannot be read.
[[nodiscard]] Snapshot earlier_snapshot(const Manifest* manifest, ChunkStore& store);

}  // namespace agents::engines::duckdb
