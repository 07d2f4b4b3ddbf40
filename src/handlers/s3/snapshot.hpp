#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"
#include "base/sorted_pairs.hpp"
#include "s3/object.hpp"
#include "s3/transfer.hpp"
#include "tree/entry.hpp"
#include "tree/filter.hpp"

// The captured state of a prefix, and its stored form "s3/2". It also reads "s3/1".
namespace agents::s3 {

struct Snapshot {
  Condition condition = Condition::kPresent;  // Of the bucket.
  Objects objects;
  bool is_of_clone = false;  // No part of the state: it tells a merge whose encryption this is.
};

Result<Manifest> save_snapshot(const Snapshot& snapshot, ChunkStore& store);
Result<Snapshot> load_snapshot(const Manifest& manifest, ChunkStore& store);
// Those of one of the pages that the root links to.
Result<Objects> load_objects(const Digest& page, std::string_view format, ChunkStore& store);

// Null if there is none.
[[nodiscard]] const Object* find_key(const Objects& objects, std::string_view key);

// An object that has the bytes of the model of its key gets that one's name for them. Do this
// before comparing: content from "s3/1" is cut in another way, and later captures take it over.
Result<void> adopt_equal_content(Objects& objects, const Objects& models, const Job& job);

// Whether two objects have the same content, metadata and tags, as far as is known. Null is absent.
[[nodiscard]] bool is_same(const Object* one, const Object* other);
// The keys in the scope whose objects are not the same.
[[nodiscard]] std::vector<Counterparts<Object>> differences(const Objects& before,
                                                            const Objects& after,
                                                            const Scope& scope);
// Whether all in the scope is the same in both, extras too: a restore overwrites those with the
// rest.
[[nodiscard]] bool are_equivalent(const Snapshot& one, const Snapshot& other, const Scope& scope);
// Whether the filter leaves out the key, or a folder above it.
[[nodiscard]] bool is_excluded(std::string_view key, const tree::Filter& filter);

// Content is stored as a file's is, and shares its chunks with equal files.
[[nodiscard]] tree::Entry as_file(const Object& object);
Result<Digest> store_content(const Bytes& bytes, const Job& job);
// The store must outlive the result.
Result<Bytes> stored_content(const Object& object, ChunkStore& store);

}  // namespace agents::s3
