#include "engines/duckdb/restore/overwrite.hpp"

#include <unistd.h>

#include "base/os/paths.hpp"
#include "base/parallel.hpp"
#include "base/streams.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"

namespace agents::engines::duckdb {
namespace {

// The file holds `present` at `offset`.
Result<void> write_blob(const File& file, std::uint64_t offset, const store::Blob& blob,
                        const store::Blob& present, const Job& job) {
  return parallel_for(blob.chunks.size(), [&](std::size_t i) -> Result<void> {
    if (blob.shares_chunk(present, i)) return {};
    const std::string bytes = TRY(job.store.get(blob.chunks[i]));
    TRY(file.write_at(offset + (i * blob.chunk_size), bytes));
    job.context.advance(bytes.size());
    return job.context.check();
  });
}

Result<void> replace_logs(const fs::path& database, const Snapshot& target,
                          const FileMetadata& metadata, const Job& job) {
  for (const std::string_view ending : kLogs) {
    const std::string log = database.native() + std::string(ending);
    if (::unlink(log.c_str()) != 0 && errno != ENOENT && errno != ENAMETOOLONG) {
      return cannot("remove", log);
    }
  }
  for (const auto& [ending, blob] : target.logs) {
    const File log = TRY(File::open(database.native() + ending, O_WRONLY | O_CREAT | O_EXCL));
    TRY(write_blob(log, 0, blob, {}, job));
    if (target.condition != Condition::kAbsent) TRY(metadata.apply_to(log));
    TRY(log.sync());
  }
  return TRY(open_folder(database.parent_path())).sync();
}

Result<void> write_file(const File& file, const store::Blob& present_blocks, const Snapshot& target,
                        const Job& job) {
  std::string headers;
  TRY(store::stream_blob(target.headers, append_to(headers), job));
  const std::string signature = headers.substr(0, kSignatureSize);
  TRY(file.write_at(signature.size(), headers.substr(signature.size())));
  TRY(write_blob(file, kHeadersSize, target.blocks, present_blocks, job));
  TRY(file.resize(target.headers.size + target.blocks.size));
  TRY(file.sync());
  TRY(file.write_at(0, signature));
  return file.sync();
}

}  // namespace

Result<void> overwrite(LockedFile& database, const Snapshot& present, const Snapshot& target,
                       const Job& job) {
  if (is_in_place(present, target)) {
    const File& file = *database.file();
    // What took a database's place may be open to others than the database was.
    const bool both_whole =
        present.condition == Condition::kPresent && target.condition == Condition::kPresent;
    FileMetadata metadata = both_whole ? present.metadata : target.metadata;
    if (!metadata.attributes) metadata.attributes = present.metadata.attributes;
    if (!both_whole) TRY(metadata.apply_to(file));
    TRY(file.write_at(0, std::string(kSignatureSize, '\0')));
    TRY(file.sync());
    TRY(replace_logs(database.path(), target, metadata, job));
    return write_file(file, present.blocks, target, job);
  }
  TRY(make_folders(database.path().parent_path()));
  if (database.file() != nullptr) TRY(database.remove());
  const bool has_file = target.condition != Condition::kAbsent;
  if (has_file) {
    TRY(database.create());
    TRY(target.metadata.apply_to(*database.file()));
  }
  TRY(TRY(open_folder(database.path().parent_path())).sync());
  TRY(replace_logs(database.path(), target, target.metadata, job));
  return has_file ? write_file(*database.file(), {}, target, job) : Result<void>();
}

Result<void> write_copy(const Snapshot& snapshot, const fs::path& path, const Job& job) {
  constexpr int kNew = O_WRONLY | O_CREAT | O_EXCL;
  for (const auto& [ending, blob] : snapshot.logs) {
    TRY(write_blob(TRY(File::open(path.native() + ending, kNew)), 0, blob, {}, job));
  }
  const File file = TRY(File::open(path, kNew));
  TRY(write_blob(file, 0, snapshot.headers, {}, job));
  return write_blob(file, kHeadersSize, snapshot.blocks, {}, job);
}

}  // namespace agents::engines::duckdb
