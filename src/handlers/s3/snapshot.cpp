#include "handlers/s3/snapshot.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "base/text.hpp"
#include "s3/tags.hpp"
#include "store/cut_blob.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/content.hpp"

namespace agents::s3 {
namespace {

using tree::kFileChunkSize;

constexpr std::string_view kFormat = "s3/2";
constexpr std::string_view kFirstFormat = "s3/1";
constexpr std::size_t kMaxPageSize = 2048;

// One key in 256 does. As it depends on the key alone, a change rewrites only its own page.
bool ends_page(const Object& object) {
  return Fingerprint::of(object.key).bytes[0] == 0;
}

void encode_properties(const Object& object, Encoder& out) {
  out.pairs(object.metadata);
  out.pairs(object.extras);
  out.pairs(object.tags);
  out.flag(object.tags_are_known).flag(object.expiry_moves);
}

void decode_properties(Decoder& in, std::string_view format, Object& object) {
  object.metadata = in.pairs<Headers>();
  object.extras = in.pairs<Headers>();
  if (format == kFirstFormat) {
    // It has the tags of the day on which the object was last fetched, among the extras.
    object.tags = parse_tags(value_of(object.extras, "x-amz-tagging"));
    object.tags_are_known = false;
    object.extras.erase("x-amz-tagging");
    object.etag = bare_etag(object.etag);
    object.stamp.clear();
    return;
  }
  object.tags = in.pairs<Headers>();
  object.tags_are_known = in.flag();
  object.expiry_moves = in.flag();
}

// In "s3/1" a gzipped object may be held as the store had unpacked it.
bool is_unpacked_copy(const Object& copy, const Object& object) {
  return !copy.tags_are_known && !copy.etag.empty() && copy.etag == object.etag &&
         copy.size != object.size && object.metadata.contains("content-encoding");
}

// Also adds the digest of what counts as the page's state to `states`.
Result<Digest> save_page(std::span<const Object> objects, Encoder& states, ChunkStore& store) {
  Node page;
  Encoder out;
  Encoder state;
  for (const Object& object : objects) {
    out.text(object.key).number(object.size).text(object.etag).text(object.stamp);
    out.text(object.omission);
    state.text(object.key).number(object.size).flag(object.is_captured());
    if (!object.is_captured()) {
      state.text(object.etag);
      continue;
    }
    encode_properties(object, out);
    encode_properties(object, state.raw(object.content.view()));
    tree::add_link(as_file(object), page);
  }
  states.raw(Digest::of(state.bytes()).view());
  page.payload = out.take();
  return store.put_node(page);
}

Result<void> load_page(const Node& page, std::string_view format, Objects& objects) {
  Decoder in(page.payload);
  std::array<std::span<const Digest>, 2> unused = {page.chunks, page.nodes};
  while (!in.at_end()) {
    Object& object = objects.emplace_back(Object{.key = std::string(in.text()),
                                                 .size = in.number(),
                                                 .etag = std::string(in.text()),
                                                 .stamp = std::string(in.text()),
                                                 .omission = std::string(in.text())});
    if (!object.is_captured()) continue;
    decode_properties(in, format, object);
    std::span<const Digest>& links = unused.at(as_file(object).is_blob() ? 1 : 0);
    if (links.empty()) {
      in.reject();
      break;
    }
    object.content = links.front();
    links = links.subspan(1);
  }
  return in.finish("list of objects");
}

}  // namespace

Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store) {
  Manifest manifest{.format = std::string(kFormat), .condition = snapshot.condition};
  Encoder out;
  out.choice(snapshot.condition);
  if (snapshot.is_of_clone) out.flag(true);
  Node root{.payload = out.take()};
  Encoder states;
  states.text(kFormat).choice(snapshot.condition);
  tree::Omissions omissions;
  const std::span objects = snapshot.objects;
  for (std::size_t first = 0, end = 1; end <= objects.size(); ++end) {
    const Object& last = objects[end - 1];
    if (last.is_captured()) manifest.size += last.size;
    if (!last.is_captured()) omissions.add(last.key, last.omission);
    if (!last.tags_are_known) omissions.add(last.key, "its tags are not readable, so not covered");
    if (end == objects.size() || end - first == kMaxPageSize || ends_page(last)) {
      root.nodes.push_back(TRY(save_page(objects.subspan(first, end - first), states, store)));
      first = end;
    }
  }
  manifest.root = TRY(store.put_node(root));
  manifest.state = Digest::of(states.bytes());
  manifest.not_covered = omissions.describe();
  return manifest;
}

Result<Snapshot> load_snapshot(const Manifest& manifest, ChunkStore& store) {
  if (manifest.format != kFormat && manifest.format != kFirstFormat) {
    return fail(ErrorCode::kUnsupported, "the checkpoint has the format " + quote(manifest.format),
                {}, "use the release that made it");
  }
  const Node root = TRY(store.get_node(manifest.root));
  Decoder in(root.payload);
  Snapshot snapshot{.condition = in.choice(Condition::kAbsent)};
  snapshot.is_of_clone = !in.at_end() && in.flag();
  TRY(in.finish("bucket"));
  for (const Digest& page : root.nodes) {
    TRY(load_page(TRY(store.get_node(page)), manifest.format, snapshot.objects));
  }
  return snapshot;
}

Result<Objects> load_objects(const Digest& page, std::string_view format, ChunkStore& store) {
  Objects objects;
  TRY(load_page(TRY(store.get_node(page)), format, objects));
  return objects;
}

const Object* find_key(const Objects& objects, std::string_view key) {
  return find_sorted(objects, key, &Object::key);
}

bool is_same(const Object* one, const Object* other) {
  if (one == nullptr || other == nullptr) return one == other;
  if (!one->is_captured() || !other->is_captured()) return one->has_etag_of(*other);
  if (is_unpacked_copy(*one, *other) || is_unpacked_copy(*other, *one)) return true;
  return one->size == other->size && one->content == other->content &&
         one->has_metadata_of(*other) && one->has_tags_of(*other);
}

Result<void> adopt_equal_content(Objects& objects, const Objects& models, const Job& job) {
  for (Object& object : objects) {
    if (!object.is_captured() || !as_file(object).is_blob()) continue;
    const Object* model = find_key(models, object.key);
    if (model != nullptr && model->is_captured() &&
        TRY(tree::have_same_bytes(as_file(object), as_file(*model), job))) {
      object.content = model->content;
    }
  }
  return {};
}

std::vector<Counterparts<Object>> differences(const Objects& before, const Objects& after,
                                              const Scope& scope) {
  const tree::Filter filter(scope);
  std::vector<Counterparts<Object>> pairs = pair_up(before, after, &Object::key);
  std::erase_if(pairs, [&](const Counterparts<Object>& pair) {
    return is_same(pair.before, pair.after) || is_excluded(pair.either().key, filter);
  });
  return pairs;
}

bool are_equivalent(const Snapshot& one, const Snapshot& other, const Scope& scope) {
  const tree::Filter filter(scope);
  const auto is_alike = [&](const Counterparts<Object>& pair) {
    if (!is_same(pair.before, pair.after)) return is_excluded(pair.either().key, filter);
    return !pair.before->is_captured() || !pair.after->is_captured() ||
           pair.before->extras == pair.after->extras || is_excluded(pair.either().key, filter);
  };
  return one.condition == other.condition &&
         std::ranges::all_of(pair_up(one.objects, other.objects, &Object::key), is_alike);
}

bool is_excluded(std::string_view key, const tree::Filter& filter) {
  for (auto slash = key.find('/', 1); slash != std::string_view::npos;
       slash = key.find('/', slash + 1)) {
    if (filter.leaves_out(key.substr(0, slash), true)) return true;
  }
  return !key.empty() && !key.ends_with('/') && filter.leaves_out(key, false);
}

tree::Entry as_file(const Object& object) {
  return {.size = object.size, .link = object.content, .state = object.content};
}

Result<Digest> store_content(const Bytes& bytes, const Job& job) {
  if (bytes.size <= kFileChunkSize) {
    job.context.advance(bytes.size);
    return job.store.put(TRY(bytes.piece(0, kRangeSize)));
  }
  const store::Source source{bytes.size, bytes.read, kRangeSize,
                             store::Source::Access::kByRequests};
  return store::save_blob(TRY(store::capture_by_content(source, {}, job)), job.store);
}

Result<Bytes> stored_content(const Object& object, ChunkStore& store) {
  store::Blob content = TRY(tree::blob_of(as_file(object), store));
  auto read = [blob = std::move(content), &store](std::uint64_t offset, std::size_t size) {
    return store::read_range(blob, offset, size, store);
  };
  return Bytes{object.size, std::move(read)};
}

}  // namespace agents::s3
