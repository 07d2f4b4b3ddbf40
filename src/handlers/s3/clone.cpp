#include "handlers/s3/clone.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "s3/bucket.hpp"

namespace agents::s3 {
namespace {

constexpr std::string_view kCloneBucket = "agents-sandbox-";
constexpr std::size_t kIdDigits = 16;

bool is_id_between(std::string_view start, std::string_view text, std::string_view end) {
  return text.size() == start.size() + kIdDigits + end.size() && text.starts_with(start) &&
         text.ends_with(end) &&
         text.substr(start.size(), kIdDigits).find_first_not_of("0123456789abcdef") ==
             std::string_view::npos;
}

bool has_own_bucket(const Address& address) {
  return address.prefix.empty() && is_id_between(kCloneBucket, address.bucket, "");
}

Result<void> make_place(Client& clone, const Context& context) {
  if (has_own_bucket(clone.address())) return create_bucket(clone, context);
  TRY(list_objects(clone, "", Depth::kFirstKey, context));
  return {};
}

Result<void> copy_object(const Address& original, const Object& object, Client& clone,
                         const Context& context) {
  // The copy of an object that came in parts has another ETag, and would only be downloaded.
  if (!object.is_captured() || contains(object.etag, '-')) return {};
  Request request{.method = "PUT", .key = object.key, .headers = object.extras};
  request.headers["x-amz-copy-source"] =
      encode_path(fmt::format("/{}/{}{}", original.bucket, original.prefix, object.key));
  TRY(clone.send(request, context));
  context.advance(object.size);
  return {};
}

// The deletions for a page of versions and delete markers; none if they may not be listed.
Result<std::vector<Request>> first_versions(Client& clone, const Context& context) {
  const std::string& prefix = clone.address().prefix;
  const Reply reply = TRY(clone.ask(
      {.query = {{"versions", ""}, {"encoding-type", "url"}, {"prefix", prefix}}}, context));
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size());
  const pugi::xml_node page = document.child("ListVersionsResult");
  const bool encoded = std::string_view(page.child_value("EncodingType")) == "url";
  std::vector<Request> deletions;
  for (const pugi::xml_node item : page.children()) {
    const std::string key = encoded ? decode_key(item.child_value("Key")) : item.child_value("Key");
    const std::string version = item.child_value("VersionId");
    if (key.empty() || version.empty() || !key.starts_with(prefix)) continue;
    const std::string relative = key.substr(prefix.size());
    if (!clone.address().is_reserved(relative)) {
      deletions.push_back({"DELETE", relative, {{"versionId", version}}});
    }
  }
  return deletions;
}

// Versions that are locked, or that the access key may not delete, are left to the bucket's rules.
Result<void> erase_versions(Client& clone, const Context& context) {
  for (std::vector<Request> done;;) {
    std::vector<Request> page = TRY(first_versions(clone, context));
    const bool stuck = !page.empty() && !done.empty() && page[0].key == done[0].key &&
                       page[0].query == done[0].query;
    if (page.empty() || stuck) return {};
    TRY(parallel_requests(page.size(), [&](std::size_t i) -> Result<void> {
      TRY(clone.ask(page[i], context));
      return {};
    }));
    done = std::move(page);
  }
}

}  // namespace

Settings clone_fields(const Address& original, const std::string& sandbox_bucket,
                      std::string_view id) {
  // The store is spelled out, so that a change of the environment cannot move the clone.
  Settings fields = {{"endpoint", original.endpoint()}, {"region", original.region}};
  if (original.prefix.empty() && sandbox_bucket.empty()) {
    fields["bucket"] = fmt::format("{}{}", kCloneBucket, id);
  } else {
    fields["bucket"] = sandbox_bucket.empty() ? original.bucket : sandbox_bucket;
    fields["prefix"] = fmt::format("{}{}/", kClonesPrefix, id);
  }
  return fields;
}

bool is_clone(const Address& address) {
  return has_own_bucket(address) || is_id_between(kClonesPrefix, address.prefix, "/");
}

Result<void> copy_to_clone(const Address& original, const Objects& objects, Client& clone,
                           const Context& context) {
  if (auto made = make_place(clone, context); !made) {
    advise(made.error(),
           on_command_line("name a bucket that the access key may fill, with --sandbox-bucket"));
    return made;
  }
  // The restore that follows uploads whatever is missing.
  std::ignore = parallel_requests(objects.size(), [&](std::size_t i) {
    return copy_object(original, objects[i], clone, context);
  });
  return context.check();
}

Result<void> erase_clone(Client& clone, const Context& context) {
  const Address& address = clone.address();
  if (!is_clone(address)) {
    return fail(ErrorCode::kInvalidArgument, quote(address.location().text) + " is not a clone");
  }
  if (!TRY(list_bucket(clone, Depth::kFirstKey, context))) return {};
  TRY(erase_versions(clone, context));
  // Until none is left: on MinIO an object "a" hides "a/b" from listings.
  for (Objects done;;) {
    Objects left = TRY(list_objects(clone, "", Depth::kAll, context));
    if (left.empty()) break;
    if (find_key(done, left[0].key) != nullptr) {
      return fail(ErrorCode::kConflict, quote(left[0].key) + " is back after its deletion", {},
                  "stop the program that writes it, and try again");
    }
    TRY(parallel_requests(left.size(), [&](std::size_t i) {
      return delete_object(clone, left[i].key, {}, context);
    }));
    done = std::move(left);
  }
  if (!has_own_bucket(address) || TRY(delete_bucket(clone, context))) return {};
  return fail(ErrorCode::kConflict, "the bucket " + quote(address.bucket) + " is not empty", {},
              "stop the program that writes there, and try again");
}

}  // namespace agents::s3
