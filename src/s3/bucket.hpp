#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "s3/client.hpp"
#include "s3/object.hpp"

// The requests that move no content.
namespace agents::s3 {

enum class Depth {
  kAll,
  kStamped,   // All, and with stamps if the store can list what they must stand for.
  kOneLevel,  // A folder is given as an object whose key ends in a slash.
  kFirstKey,
};

// The objects whose keys start with `start`, from all pages.
Result<Objects> list_objects(Client& client, std::string_view start, Depth depth,
                             const Context& context);
// The same for all keys; nothing if the bucket does not exist.
Result<std::optional<Objects>> list_bucket(Client& client, Depth depth, const Context& context);

// Succeeds if it is absent.
Result<void> delete_object(Client& client, const std::string& key, Headers conditions,
                           const Context& context);

Result<void> create_bucket(Client& client, const Context& context);
// False if it is not empty.
Result<bool> delete_bucket(Client& client, const Context& context);
// True unless the bucket is known to lack that setting, such as "versioning".
Result<bool> may_have_setting(Client& client, const char* setting, const Context& context);
// The same for any policy, rules, tags or versioning.
Result<bool> may_have_settings(Client& client, const Context& context);

}  // namespace agents::s3
