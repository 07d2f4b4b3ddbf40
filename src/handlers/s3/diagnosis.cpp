#include "handlers/s3/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "handlers/s3/snapshot.hpp"
#include "s3/bucket.hpp"
#include "s3/inspection.hpp"
#include "s3/rights.hpp"
#include "tree/capture/omissions.hpp"

namespace agents::s3 {
namespace {

Finding missing_right(const Address& address, std::string problem, std::string_view action) {
  return {.problem = std::move(problem),
          .fix = fmt::format("allow the access key s3:{} on arn:aws:s3:::{}/{}*", action,
                             address.bucket, address.prefix),
          .fatal = true};
}

Result<bool> is_denied(Result<void> allowed) {
  if (allowed || allowed.error().code == ErrorCode::kPermissionDenied) return !allowed;
  return Failure(std::move(allowed.error()));
}

}  // namespace

Result<std::vector<Finding>> diagnose_prefix(Client& client, const Scope& scope,
                                             const Context& context) {
  const tree::Filter filter(scope);
  Objects objects = TRY(list_objects(client, "", Depth::kAll, context));
  std::erase_if(objects, [&](const Object& each) { return is_excluded(each.key, filter); });
  tree::Omissions archived;
  for (const Object& object : objects) {
    if (object.is_captured()) continue;
    archived.add(object.key, object.omission,
                 "move that to a storage class that can be read, or leave it out with --exclude");
  }
  std::vector<Finding> findings = archived.findings();

  const Address& address = client.address();
  const auto first = std::ranges::find_if(objects, &Object::is_captured);
  const std::string key = first == objects.end() ? "file" : first->key;
  const auto is_unreadable = [&](const Object& listed) -> Result<bool> {
    const std::optional<Object> found = TRY(find_object(client, listed.key, context));
    return found && !found->is_captured();
  };
  // A single object that cannot be read is for a capture to name.
  if (first != objects.end() && TRY(is_unreadable(*first)) && TRY(is_unreadable(objects.back()))) {
    findings.push_back(missing_right(
        address, "objects cannot be read, so a checkpoint would not hold them", "GetObject"));
  }
  if (TRY(is_denied(check_may_put(client, key, context)))) {
    findings.push_back(
        missing_right(address, "a rollback could not put objects back", "PutObject"));
  }
  if (TRY(is_denied(check_may_delete(client, key, context)))) {
    findings.push_back(
        missing_right(address, "a rollback could not delete new objects", "DeleteObject"));
  }
  return findings;
}

}  // namespace agents::s3
