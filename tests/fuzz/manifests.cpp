// Manifests, and the nodes below them. The input is a row of chunks with `====` between; the first
// is read as the root of each kind of state, and a link's first byte is the number of its chunk.

#include <map>

#include "catalog/records.hpp"
#include "handlers/s3/snapshot.hpp"
#include "rows/snapshot.hpp"
#include "store/blob.hpp"
#include "target.hpp"
#include "tree/entry.hpp"

namespace agents::fuzz {
namespace {

// It does not check names against content, which no fuzzer would get past.
class GullibleStore final : public ChunkStore {
 public:
  explicit GullibleStore(std::string_view input) {
    while (!input.empty()) given_.push_back(take_part(input, "===="));
  }

  Result<Digest> put(std::string_view data) override {
    return added_.emplace(Digest::of(data), data).first->first;
  }

  Result<std::string> get(const Digest& id) override {
    if (const auto found = added_.find(id); found != added_.end()) return found->second;
    const auto number = static_cast<unsigned char>(id.bytes[0]);
    // Real names rule out cycles; here a budget ends them.
    if (number >= given_.size() || ++reads_ > 64) return fail(ErrorCode::kDamaged, "it is lost");
    return std::string(given_[number]);
  }

  [[nodiscard]] bool is_lost(const Digest& /*id*/) const override { return false; }
  [[nodiscard]] bool any_lost() const override { return false; }

 private:
  std::vector<std::string_view> given_;
  std::map<Digest, std::string> added_;
  int reads_ = 0;
};

// A blob gives as many bytes as it says, or fails.
void read_blob(GullibleStore store) {
  const auto blob = store::load_blob({}, store);
  if (!blob) return;
  std::array<char, 64> buffer{};
  const auto read = store::BlobReader(*blob, store).read_at(0, buffer);
  require(!read || *read == std::min<std::uint64_t>(blob->size, buffer.size()));
  std::uint64_t streamed = 0;
  const auto count = [&](std::string_view bytes) {
    streamed += bytes.size();
    return Result<void>();
  };
  // One chunk at most, since the store is not for several threads.
  if (blob->chunks.size() <= 1 && store::stream_blob(*blob, count, {store, {}, {}})) {
    require(streamed == blob->size);
  }
}

// Every name stays in its folder, and can be found there.
void walk(tree::Entry folder, ChunkStore& store) {
  const auto listing = tree::load_listing(&folder, store);
  if (!listing || listing->empty()) return;
  for (const tree::Entry& entry : *listing) {
    require(!entry.name.empty() && entry.name != ".." && entry.name.find('/') == std::string::npos);
    require(tree::find_entry(*listing, entry.name) == &entry);
    walk(entry, store);
  }
  require(tree::save_listing(*listing, folder, store).has_value());
  require(tree::load_listing(&folder, store) == *listing);
}

void read_tree(GullibleStore store, const char* format) {
  const auto tree = tree::load_tree({.format = format}, store);
  if (tree && tree->root) walk(*tree->root, store);
}

// What is read, saved and read again is saved in the same way.
template <class Load, class Save>
void require_stable(const Manifest& manifest, Load load, Save save) {
  const auto first = load(manifest).and_then(save);
  if (!first) return;
  const auto second = load(*first).and_then(save);
  require(second && second->root == first->root && second->state == first->state);
}

void read_database(GullibleStore store) {
  require_stable(
      {.format = "db/1"},
      [&](const Manifest& manifest) { return rows::load_snapshot(manifest, "db/1", store); },
      [&](const rows::Snapshot& state) { return rows::save_snapshot(state, "db/1", store); });
}

void read_bucket(GullibleStore store) {
  namespace s3 = s3;
  require_stable(
      {.format = "s3/1"},
      [&](const Manifest& manifest) { return s3::load_snapshot(manifest, store); },
      [&](const s3::Snapshot& state) { return s3::save_snapshot(state, store); });
}

void read_records(std::string_view input) {
  if (const auto manifest = catalog::decode_manifest(input)) {
    const std::string bytes = catalog::encode(*manifest);
    require(catalog::encode(catalog::decode_manifest(bytes).value()) == bytes);
  }
  if (const auto scope = catalog::decode_scope(input)) {
    require(catalog::decode_scope(catalog::encode(*scope)) == *scope);
  }
}

}  // namespace

void exercise(std::string_view input) {
  const GullibleStore store(input);
  read_blob(store);
  read_tree(store, "tree/1");
  read_tree(store, "tree/2");
  read_database(store);
  read_bucket(store);
  read_records(input);
}

}  // namespace agents::fuzz
