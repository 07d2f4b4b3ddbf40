#pragma once

#include <string>

#include "s3/client.hpp"

// Asking whether the access key may do something, by a request that can have no effect. Each fails
// with kPermissionDenied if it may not, and passes where there is no telling.
namespace agents::s3 {

// By a part for an upload that does not exist.
Result<void> check_may_put(Client& client, const std::string& key, const Context& context);
Result<void> check_may_abort_upload(Client& client, const std::string& key, const Context& context);

// By a neighbour of the key that does not exist.
Result<void> check_may_tag(Client& client, const std::string& key, const Context& context);
// Only in a bucket that is known to have no versions, where that leaves no delete marker.
Result<void> check_may_delete(Client& client, const std::string& key, const Context& context);

}  // namespace agents::s3
