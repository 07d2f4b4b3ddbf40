#include "engines/duckdb/checkpoint/snapshot.hpp"

#include <algorithm>
#include <climits>

#include "base/codec.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr std::string_view kFormat = "duckdb/2";
constexpr std::string_view kFirstFormat = "duckdb/1";

Result<store::Blob> capture_range(const File& file, std::uint64_t start, std::uint64_t end,
                                  const store::Blob& previous, const Job& job) {
  const auto read = [start, whole = store::reader_of(file)](std::uint64_t offset,
                                                            std::span<char> buffer) {
    return whole(start + offset, buffer);
  };
  return store::capture_blob(end - start, kMaxBlockSize, read, previous, job);
}

using OpenLogs = std::map<std::string, File>;  // By their ending.

// Those that are not empty.
Result<OpenLogs> open_logs(const fs::path& database) {
  OpenLogs logs;
  for (const std::string_view name : kLogs) {
    const std::string ending(name);
    const fs::path path = database.native() + ending;
    if (path.filename().native().size() > NAME_MAX) continue;
    if (TRY(examine(path)).value_or(Stat()).st_size == 0) continue;
    logs[ending] = TRY(File::open(path, O_RDONLY | O_NOFOLLOW));
  }
  return logs;
}

Result<Snapshot> capture_files(const LockedFile& database, const OpenLogs& logs,
                               const Snapshot& previous, const Job& job) {
  Snapshot snapshot;
  if (const File* file = database.file()) {
    const Stat status = TRY(file->status());
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const std::uint64_t blocks_at = std::min(size, kHeadersSize);
    snapshot.condition = is_database(*file) ? Condition::kPresent : Condition::kDamaged;
    snapshot.metadata.permissions = Permissions::of(status);
    snapshot.metadata.attributes = TRY(read_attributes(*file));
    snapshot.headers = TRY(capture_range(*file, 0, blocks_at, previous.headers, job));
    snapshot.blocks = TRY(capture_range(*file, blocks_at, size, previous.blocks, job));
  }
  for (const auto& [ending, log] : logs) {
    const auto size = static_cast<std::uint64_t>(TRY(log.status()).st_size);
    if (size == 0) continue;
    const auto earlier = previous.logs.find(ending);
    snapshot.logs[ending] = TRY(capture_range(
        log, 0, size, earlier == previous.logs.end() ? store::Blob() : earlier->second, job));
  }
  return snapshot;
}

}  // namespace

Result<Snapshot> capture_snapshot(const LockedFile& database, const Snapshot& previous,
                                  const Job& job) {
  return capture_files(database, TRY(open_logs(database.path())), previous, job);
}

Result<Manifest> capture_database(const LockedFile& database, const Manifest* previous,
                                  const Job& job) {
  const OpenLogs logs = TRY(open_logs(database.path()));
  FileMark mark;
  if (database.file() == nullptr) {
    mark.spoil();
  } else {
    mark.add_file(database.file()->descriptor());
  }
  for (const auto& [ending, log] : logs) {
    mark.add_text(ending);
    mark.add_file(log.descriptor());
  }
  if (mark.vouches_for(previous, job.store)) return *previous;
  const Snapshot earlier = earlier_snapshot(previous, job.store);
  mark.settle();
  return save_snapshot(TRY(capture_files(database, logs, earlier, job)), job.store, &mark);
}

Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store, const FileMark* mark) {
  Manifest manifest{.format = std::string(kFormat), .condition = snapshot.condition};
  Node root;
  Encoder state;
  state.choice(snapshot.condition);
  const auto add = [&](std::string_view name, const store::Blob& blob) -> Result<void> {
    root.nodes.push_back(TRY(store::save_blob(blob, store)));
    state.text(name).raw(root.nodes.back().view());
    manifest.size += blob.size;
    return {};
  };
  Encoder payload;
  snapshot.metadata.encode(payload.choice(snapshot.condition));
  TRY(add("headers", snapshot.headers));
  TRY(add("blocks", snapshot.blocks));
  for (const auto& [ending, blob] : snapshot.logs) {
    payload.text(ending);
    TRY(add(ending, blob));
  }
  manifest.state = Digest::of(state.bytes());
  if (mark != nullptr) payload.raw(mark->seal(manifest));
  root.payload = payload.take();
  manifest.root = TRY(store.put_node(root));
  return manifest;
}

Result<Snapshot> load_snapshot(const Manifest& manifest, ChunkStore& store) {
  if (manifest.format != kFormat && manifest.format != kFirstFormat) {
    return fail(ErrorCode::kInvalidArgument,
                "a checkpoint in the format " + quote(manifest.format) + " is no DuckDB database");
  }
  const Node root = TRY(store.get_node(manifest.root));
  Decoder in(root.payload);
  Snapshot snapshot{.condition = in.choice(Condition::kDamaged),
                    .metadata = FileMetadata::decode(in, manifest.format != kFirstFormat)};
  std::vector<store::Blob*> parts = {&snapshot.headers, &snapshot.blocks};
  while (!in.at_end() && parts.size() < root.nodes.size()) {
    const std::string ending(in.text());
    if (std::ranges::find(kLogs, ending) == kLogs.end()) in.reject();
    parts.push_back(&snapshot.logs[ending]);
  }
  if (parts.size() != root.nodes.size()) in.reject();
  if (!in.at_end()) in.raw(FileMark::kSealSize);
  TRY(in.finish("database snapshot"));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    *parts[i] = TRY(store::load_blob(root.nodes[i], store));
  }
  return snapshot;
}

Snapshot earlier_snapshot(const Manifest* manifest, ChunkStore& store) {
  return manifest == nullptr ? Snapshot() : load_snapshot(*manifest, store).value_or(Snapshot());
}

}  // namespace agents::engines::duckdb
