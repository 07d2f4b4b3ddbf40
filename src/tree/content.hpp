#pragma once

#include <string>

#include "agents/operations.hpp"
#include "store/blob.hpp"
#include "tree/entry.hpp"

// The bytes of regular files, into and out of the store.
namespace agents::tree {

// Reads the file `entry.name` of `folder`, and fills in the rest of `entry`. `previous` only saves
// work. False if the file changed during every attempt to read it; the last is kept.
Result<bool> capture_content(const File& folder, Entry& entry, const Entry* previous,
                             std::int64_t scanned_ns, const Job& job);

// Stores bytes as a capture would, and gives the link to them.
Result<Digest> store_file(const store::ReadAt& read, std::uint64_t size, const Job& job);

// Whether a file that has this entry's stamp and size still has all that a scan found in it. File
// systems stamp times coarsely, so a stamp from just before the scan proves nothing.
[[nodiscard]] bool is_stamp_sound(const Entry& file, std::int64_t scanned_ns);

// A file that is on no disk yet.
Result<Entry> new_file(std::string_view bytes, const Permissions& permissions, const Job& job);

// The file's chunks, also if it has only one.
Result<store::Blob> blob_of(const Entry& file, ChunkStore& store);

// As Entry::same_content(), but it also knows a large file that is stored in two ways: the formats
// "tree/1" and "s3/1" have it in chunks of one size.
Result<bool> have_same_bytes(const Entry& one, const Entry& other, const Job& job);

// Whether the store is known to have lost any of the file.
[[nodiscard]] bool is_content_lost(const Entry& file, ChunkStore& store);

Result<void> stream_content(const Entry& file, const ByteSink& sink, const Job& job);
// The same in pieces that end where blocks of a disk do, so that each can become a hole.
Result<void> stream_in_blocks(const Entry& file, const ByteSink& sink, const Job& job);
Result<std::string> load_content(const Entry& file, const Job& job);
// Nothing if it has a NUL byte, or is too large to be compared line by line.
Result<std::optional<std::string>> load_text(const Entry& file, const Job& job);

// Where `goal` is to have holes, when it takes the place of `present`, if any.
[[nodiscard]] Holes holes_for(const Entry& goal, const Entry* present);
// Into an empty file.
Result<void> write_content(const File& file, const Entry& goal, const Holes& holes, const Job& job);

}  // namespace agents::tree
