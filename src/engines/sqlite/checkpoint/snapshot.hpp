#pragma once

#include <map>
#include <string>

#include "agents/checkpointable.hpp"
#include "engines/database_file.hpp"
#include "engines/file_mark.hpp"
#include "engines/sqlite/checkpoint/file_format.hpp"
#include "store/blob.hpp"

namespace agents::engines::sqlite {

// A captured database. If it was present: its pages at one instant, the WAL's included. If it was
// damaged or absent: whichever of its files there were, as raw bytes.
struct Snapshot {
  Condition condition = Condition::kAbsent;
  FileMetadata metadata;
  std::map<std::string, store::Blob> files;  // By the ending after the database's name.

  // The database file; empty if there was none.
  [[nodiscard]] const store::Blob& image() const;
};

// Not valid if the image is empty.
Result<Header> header_of(const store::Blob& image, ChunkStore& store);

// `mark` is the one that was taken just before this very snapshot, if any.
Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store,
                               const FileMark* mark = nullptr);
Result<Snapshot> load_snapshot(const Manifest& manifest, ChunkStore& store);

}  // namespace agents::engines::sqlite
