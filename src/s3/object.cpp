#include "s3/object.hpp"

#include "base/text.hpp"

namespace agents::s3 {

bool Object::has_metadata_of(const Object& other) const {
  if (!expiry_moves && !other.expiry_moves) return metadata == other.metadata;
  const auto without_expiry = [](Headers headers) {
    headers.erase("expires");
    return headers;
  };
  return without_expiry(metadata) == without_expiry(other.metadata);
}

bool is_archive(std::string_view storage_class) {
  return storage_class == "GLACIER" || storage_class == "DEEP_ARCHIVE";
}

std::string bare_etag(std::string_view etag) {
  return replace_all(etag.substr(etag.starts_with("W/") ? 2 : 0), "\"", "");
}

}  // namespace agents::s3
