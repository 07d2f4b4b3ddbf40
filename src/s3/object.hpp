#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agents/chunks.hpp"
#include "s3/http.hpp"

namespace agents::s3 {

using Tags = std::map<std::string, std::string, std::less<>>;

// What is known of an object. A listing, its headers and a capture each fill in more.
struct Object {
  std::string key;
  std::uint64_t size = 0;
  std::string etag;
  // Stands for where it was listed, and as what. Empty if a change might not move it.
  std::string stamp;
  std::string omission;  // Why its content cannot be captured, if so.
  Headers metadata;      // The content type and its like, and the user's own.
  // Storage class and encryption. They are written with the object but are no reason to write it,
  // as the store's own rules change them.
  Headers extras;
  Tags tags;
  bool tags_are_known = true;  // Otherwise `tags` is a guess at best, and is never compared.
  bool expiry_moves = false;   // The store makes up an Expires header for each reply.
  Digest content;              // As for a file of a tree.

  [[nodiscard]] bool is_captured() const { return omission.empty(); }
  // Whether the store vouches that both have the same bytes.
  [[nodiscard]] bool has_etag_of(const Object& other) const {
    return !etag.empty() && etag == other.etag && size == other.size;
  }
  // Both go by what is known of the two.
  [[nodiscard]] bool has_metadata_of(const Object& other) const;
  [[nodiscard]] bool has_tags_of(const Object& other) const {
    return !tags_are_known || !other.tags_are_known || tags == other.tags;
  }
};

// Sorted by key.
using Objects = std::vector<Object>;

inline constexpr std::string_view kArchived = "archived, so not covered";

[[nodiscard]] bool is_archive(std::string_view storage_class);
// Without its quotes, and without the mark of a weak one.
[[nodiscard]] std::string bare_etag(std::string_view etag);

}  // namespace agents::s3
