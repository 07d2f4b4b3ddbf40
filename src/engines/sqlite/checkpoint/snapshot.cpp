#include "engines/sqlite/checkpoint/snapshot.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::string_view kFormat = "sqlite/2";
constexpr std::string_view kFirstFormat = "sqlite/1";

// A rollback moves the header's counters on, so they are no part of the state.
Result<Digest> state_of(const Snapshot& snapshot, ChunkStore& store) {
  Encoder state;
  state.choice(snapshot.condition);
  for (const auto& [ending, blob] : snapshot.files) {
    state.text(ending).number(blob.size);
    for (const Digest& chunk : blob.chunks) {
      if (&chunk != blob.chunks.data() || snapshot.condition != Condition::kPresent) {
        state.raw(chunk.view());
        continue;
      }
      std::string first = TRY(store.get(chunk));
      state.raw(first.replace(0, Header::kSize, Header(first).content_only().bytes()));
    }
  }
  return Digest::of(state.bytes());
}

}  // namespace

const store::Blob& Snapshot::image() const {
  static const store::Blob kEmpty;
  const auto found = files.find("");
  return found == files.end() ? kEmpty : found->second;
}

Result<Header> header_of(const store::Blob& image, ChunkStore& store) {
  return image.chunks.empty() ? Header() : Header(TRY(store.get(image.chunks.front())));
}

Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store, const FileMark* mark) {
  Manifest manifest{.format = std::string(kFormat), .condition = snapshot.condition};
  Encoder out;
  snapshot.metadata.encode(out.choice(snapshot.condition));
  Node root;
  for (const auto& [ending, blob] : snapshot.files) {
    out.text(ending);
    root.nodes.push_back(TRY(store::save_blob(blob, store)));
    manifest.size += blob.size;
  }
  manifest.state = TRY(state_of(snapshot, store));
  if (mark != nullptr) out.raw(mark->seal(manifest));
  root.payload = out.take();
  manifest.root = TRY(store.put_node(root));
  return manifest;
}

Result<Snapshot> load_snapshot(const Manifest& manifest, ChunkStore& store) {
  if (manifest.format != kFormat && manifest.format != kFirstFormat) {
    return fail(ErrorCode::kInvalidArgument,
                "a checkpoint in the format " + quote(manifest.format) + " is no SQLite database");
  }
  const Node root = TRY(store.get_node(manifest.root));
  Decoder in(root.payload);
  Snapshot snapshot{.condition = in.choice(Condition::kDamaged),
                    .metadata = FileMetadata::decode(in, manifest.format != kFirstFormat)};
  for (const Digest& link : root.nodes) {
    const std::string ending(in.text());
    if (!ending.empty() && std::ranges::find(kSidecars, ending) == kSidecars.end()) in.reject();
    snapshot.files[ending] = TRY(store::load_blob(link, store));
  }
  if (!in.at_end()) in.raw(FileMark::kSealSize);
  TRY(in.finish("database snapshot"));
  return snapshot;
}

}  // namespace agents::engines::sqlite
