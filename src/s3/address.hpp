#pragma once

#include <string>
#include <string_view>

#include "agents/handler.hpp"
#include "s3/profile.hpp"

namespace agents::s3 {

// The clones in a bucket are below this prefix, which belongs to no other resource.
inline constexpr std::string_view kClonesPrefix = ".agents-sandboxes/";

// Where a resource's objects are. Everywhere else, a key is relative to the prefix.
struct Address {
  std::string scheme;     // "http" or "https".
  std::string authority;  // The store's host, with its port unless that is the scheme's.
  std::string base_path;  // Empty, or starting with a slash.
  std::string region;
  std::string bucket;
  std::string prefix;           // Empty, or ending in a slash.
  bool virtual_hosted = false;  // The bucket is named in the host, and not in the path.

  static Result<Address> of(const Profile& profile);

  [[nodiscard]] std::string endpoint() const { return scheme + "://" + authority + base_path; }
  [[nodiscard]] std::string host() const;
  // Both are encoded.
  [[nodiscard]] std::string bucket_path() const;
  [[nodiscard]] std::string object_path(std::string_view key) const;

  [[nodiscard]] Location location() const;
  // Whether the key belongs to another resource's clone.
  [[nodiscard]] bool is_reserved(std::string_view key) const;
  // The fields that lead to "s3://bucket/prefix", or to another location's text, in this store.
  Result<Settings> fields_for(std::string_view location) const;
};

}  // namespace agents::s3
