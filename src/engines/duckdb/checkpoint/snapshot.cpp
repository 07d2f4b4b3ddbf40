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

Result<void> capture_logs(const fs::path& database, const Snapshot& previous, Snapshot& snapshot,
                          const Job& job) {
  for (const std::string_view name : kLogs) {
    const std::string ending(name);
    const fs::path path = database.native() + ending;
    if (path.filename().native().size() > NAME_MAX) continue;
    const auto size = static_cast<std::uint64_t>(TRY(examine(path)).value_or(Stat()).st_size);
    if (size == 0) continue;
    const auto earlier = previous.logs.find(ending);
    snapshot.logs[ending] =
        TRY(capture_range(TRY(File::open(path, O_RDONLY | O_NOFOLLOW)), 0, size,
                          earlier == previous.logs.end() ? store::Blob() : earlier->second, job));
  }
  return {};
}

}  // namespace

Result<Snapshot> capture_snapshot(const LockedFile& database, const Snapshot& previous,
                                  const Job& job) {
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
  TRY(capture_logs(database.path(), previous, snapshot, job));
  return snapshot;
}

Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store) {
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
  root.payload = payload.take();
  manifest.root = TRY(store.put_node(root));
  manifest.state = Digest::of(state.bytes());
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
  while (!in.at_end()) {
    const std::string ending(in.text());
    if (std::ranges::find(kLogs, ending) == kLogs.end()) in.reject();
    parts.push_back(&snapshot.logs[ending]);
  }
  if (parts.size() != root.nodes.size()) in.reject();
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
