#include "s3/rights.hpp"

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "s3/bucket.hpp"

namespace agents::s3 {
namespace {

// It starts and ends like the key, since policies go by folders and endings.
std::string absent_neighbour(std::string key) {
  return key.insert(key.rfind('/') + 1, "agents-probe-" + random_hex(32) + "-");
}

// A refusal names `key`, for which the request stands in.
Result<void> probe(Client& client, Request request, const std::string& key,
                   const Context& context) {
  const Reply reply = TRY(client.ask(request, context));
  if (reply.code != "AccessDenied") return {};
  request.key = key;
  return client.refusal(request, reply);
}

}  // namespace

Result<void> check_may_put(Client& client, const std::string& key, const Context& context) {
  const Query part = {{"partNumber", "1"}, {"uploadId", random_hex(32)}};
  return probe(client, {"PUT", absent_neighbour(key), part}, key, context);
}

Result<void> check_may_abort_upload(Client& client, const std::string& key,
                                    const Context& context) {
  return probe(client, {"DELETE", absent_neighbour(key), {{"uploadId", random_hex(32)}}}, key,
               context);
}

Result<void> check_may_tag(Client& client, const std::string& key, const Context& context) {
  const Request request{
      "PUT", absent_neighbour(key), {{"tagging", ""}}, {}, "<Tagging><TagSet/></Tagging>"};
  return probe(client, request, key, context);
}

Result<void> check_may_delete(Client& client, const std::string& key, const Context& context) {
  if (TRY(may_have_setting(client, "versioning", context))) return {};
  return probe(client, {"DELETE", absent_neighbour(key)}, key, context);
}

}  // namespace agents::s3
