#include "s3/bucket.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "s3/tags.hpp"

namespace agents::s3 {
namespace {

using namespace std::string_view_literals;

// MinIO lists metadata and tags on request. Other stores may refuse that request.
bool can_list_tags(const Reply& reply) {
  return value_of(reply.headers, "server") == "MinIO";
}

// A name of the user's metadata becomes that of an element there, and need not be valid as one.
bool is_well_formed(const Reply& reply) {
  return reply.ok() && pugi::xml_document().load_buffer(reply.body.data(), reply.body.size());
}

// Gathers the pages of one listing.
class Listing {
 public:
  explicit Listing(const Address& address) : address_(address), place_(address.location().text) {}

  // Returns the token of the next page; empty after the last.
  Result<std::string> add_page(Reply reply) {
    pugi::xml_document document;
    const bool parsed = document.load_buffer_inplace(
        reply.body.data(), reply.body.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    // Whatever passes for a whole listing decides what a rollback takes to be absent.
    const pugi::xml_node page = document.child("ListBucketResult");
    if (!parsed || page.empty()) return unexpected_reply("it sent something else for a listing");
    encoded_ = page.child_value("EncodingType") == "url"sv;
    for (const pugi::xml_node item : page.children("Contents")) TRY(add_object(item));
    for (const pugi::xml_node item : page.children("CommonPrefixes")) {
      objects_.push_back({.key = TRY(key_in(item.child_value("Prefix")))});
    }
    if (!page.child("IsTruncated").text().as_bool()) return "";
    const std::string previous = std::exchange(token_, page.child_value("NextContinuationToken"));
    if (token_.empty() || token_ == previous) return unexpected_reply("a listing does not go on");
    return token_;
  }

  bool empty() const { return objects_.empty(); }

  Objects finish() {
    std::erase_if(objects_, [&](const Object& each) { return address_.is_reserved(each.key); });
    std::ranges::sort(objects_, {}, &Object::key);
    objects_.erase(std::ranges::unique(objects_, {}, &Object::key).begin(), objects_.end());
    return std::move(objects_);
  }

 private:
  Result<std::string> key_in(std::string_view listed) const {
    const std::string key = encoded_ ? decode_key(listed) : std::string(listed);
    if (!key.empty() && key.starts_with(address_.prefix)) return key.substr(address_.prefix.size());
    return unexpected_reply("it listed " + quote(key) + ", which is outside the prefix");
  }

  Result<void> add_object(const pugi::xml_node& item) {
    const std::string_view storage_class = item.child_value("StorageClass");
    objects_.push_back({.key = TRY(key_in(item.child_value("Key"))),
                        .size = item.child("Size").text().as_ullong(),
                        .etag = bare_etag(item.child_value("ETag")),
                        .stamp = stamp_of(item),
                        .omission = std::string(is_archive(storage_class) ? kArchived : ""),
                        .tags = parse_tags(item.child_value("UserTags"))});
    return {};
  }

  // "Internal" shows that the item would have its tags, which change without a new time.
  std::string stamp_of(const pugi::xml_node& item) const {
    if (item.child("Internal").empty()) return {};
    Query metadata;
    for (const pugi::xml_node each : item.child("UserMetadata").children()) {
      metadata[each.name()] = each.child_value();
    }
    const auto stamp = Fingerprint::of(fmt::format(
        "{} {} {} {} {}", item.child_value("LastModified"), item.child_value("StorageClass"),
        item.child_value("UserTags"), encode_query(metadata), place_));
    return std::string(stamp.view());
  }

  const Address& address_;
  std::string place_;
  std::string token_;
  bool encoded_ = false;
  Objects objects_;
};

// `bucket_missing` tells that failure from the others.
Result<Objects> list_pages(Client& client, std::string_view start, Depth depth,
                           bool& bucket_missing, const Context& context) {
  Request request{.query = {{"list-type", "2"},
                            {"encoding-type", "url"},
                            {"prefix", client.address().prefix + std::string(start)}}};
  if (depth == Depth::kOneLevel) request.query["delimiter"] = "/";
  if (depth == Depth::kFirstKey) request.query["max-keys"] = "1";
  Listing listing(client.address());
  for (bool may_want_tags = depth == Depth::kStamped;;) {
    Reply reply = TRY(client.ask(request, context));
    if (std::exchange(may_want_tags, false) && reply.ok() && can_list_tags(reply)) {
      request.query["metadata"] = "true";
      continue;
    }
    if (request.query.contains("metadata") && !is_well_formed(reply)) {
      request.query.erase("metadata");
      continue;
    }
    bucket_missing = reply.code == "NoSuchBucket";
    if (!reply.ok()) return client.refusal(request, reply);
    std::string token = TRY(listing.add_page(std::move(reply)));
    if (token.empty() || (depth == Depth::kFirstKey && !listing.empty())) return listing.finish();
    request.query["continuation-token"] = std::move(token);
  }
}

}  // namespace

Result<Objects> list_objects(Client& client, std::string_view start, Depth depth,
                             const Context& context) {
  bool bucket_missing = false;
  return list_pages(client, start, depth, bucket_missing, context);
}

Result<std::optional<Objects>> list_bucket(Client& client, Depth depth, const Context& context) {
  bool bucket_missing = false;
  auto objects = list_pages(client, "", depth, bucket_missing, context);
  if (bucket_missing) return std::nullopt;
  return TRY(std::move(objects));
}

Result<void> delete_object(Client& client, const std::string& key, Headers conditions,
                           const Context& context) {
  const Request request{.method = "DELETE", .key = key, .headers = std::move(conditions)};
  const Reply reply = TRY(client.ask(request, context));
  if (reply.ok() || reply.code == "NoSuchKey") return {};
  return client.refusal(request, reply);
}

Result<void> create_bucket(Client& client, const Context& context) {
  const std::string& region = client.address().region;
  const std::string body =
      region == "us-east-1"
          ? ""
          : fmt::format(
                R"(<CreateBucketConfiguration xmlns="http://s3.amazonaws.com/doc/2006-03-01/">)"
                "<LocationConstraint>{}</LocationConstraint></CreateBucketConfiguration>",
                region);
  const Request request{.method = "PUT", .body = body};
  const Reply reply = TRY(client.ask(request, context));
  if (reply.ok() || reply.code == "BucketAlreadyOwnedByYou") return {};
  return client.refusal(request, reply);
}

Result<bool> delete_bucket(Client& client, const Context& context) {
  const Request request{.method = "DELETE"};
  const Reply reply = TRY(client.ask(request, context));
  if (reply.ok() || reply.code == "NoSuchBucket") return true;
  if (reply.code == "BucketNotEmpty") return false;
  return client.refusal(request, reply);
}

Result<bool> may_have_setting(Client& client, const char* setting, const Context& context) {
  const Reply reply = TRY(client.ask({.query = {{setting, ""}}}, context));
  if (reply.status == 404 || reply.status == 501) return false;
  pugi::xml_document document;
  return !reply.ok() || !document.load_buffer(reply.body.data(), reply.body.size()) ||
         !document.document_element().first_child().empty();
}

Result<bool> may_have_settings(Client& client, const Context& context) {
  for (const char* setting : {"cors", "lifecycle", "notification", "policy", "replication",
                              "tagging", "versioning", "website"}) {
    if (TRY(may_have_setting(client, setting, context))) return true;
  }
  return false;
}

}  // namespace agents::s3
