#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/handler.hpp"
#include "agents/remotes.hpp"
#include "agents/types.hpp"
#include "base/os/file.hpp"
#include "catalog/records.hpp"

// The fields of a remote's record: its URL, its key and, for S3, those of the type cloud.s3.
namespace agents::workspace {

inline constexpr const char* kUrlField = "url";
inline constexpr const char* kKeyField = "key";

// Those of cloud.s3 that a remote takes.
[[nodiscard]] FieldMap bucket_fields();
// These, and the key.
[[nodiscard]] FieldMap remote_fields();

[[nodiscard]] bool is_bucket_url(std::string_view url);
// Adds the bucket and the prefix of such a URL.
[[nodiscard]] Settings with_bucket(Settings settings, std::string_view url);

[[nodiscard]] Remote as_remote(const catalog::RemoteRecord& record);
// The command that registers it again, with VALUE for each secret that was given as text.
[[nodiscard]] std::string command_to_add(const catalog::RemoteRecord& record);

// Its folder, with links resolved, or else its place_in_bucket().
[[nodiscard]] fs::path place_of_remote(const catalog::RemoteRecord& record);
// "s3://b/p/" as the path "s3:/b/p", which can lie within another. Empty for any other text.
[[nodiscard]] fs::path place_in_bucket(std::string_view url);

// The remote's folder and the files that hold its secrets, with links resolved.
[[nodiscard]] std::vector<GuardedPath> paths_to_guard(const catalog::RemoteRecord& record);

}  // namespace agents::workspace
