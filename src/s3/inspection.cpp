#include "s3/inspection.hpp"

#include <algorithm>
#include <array>
#include <iomanip>
#include <sstream>

#include "base/errors.hpp"
#include "base/pause.hpp"
#include "base/text.hpp"
#include "s3/bucket.hpp"
#include "s3/tags.hpp"

namespace agents::s3 {
namespace {

using namespace std::literals;

constexpr std::array kMetadata = {"cache-control"sv,
                                  "content-disposition"sv,
                                  "content-encoding"sv,
                                  "content-language"sv,
                                  "content-type"sv,
                                  "expires"sv,
                                  "x-amz-website-redirect-location"sv};
constexpr std::array kExtras = {"x-amz-storage-class"sv, "x-amz-server-side-encryption"sv,
                                "x-amz-server-side-encryption-aws-kms-key-id"sv,
                                "x-amz-server-side-encryption-bucket-key-enabled"sv};

constexpr std::string_view kUnreadable = "not readable with this access key, so not covered";

// Whoever compresses on the way knows no length beforehand, and must weaken the ETag.
bool was_compressed_on_the_way(const Reply& reply) {
  if (!equals_ignoring_case(value_of(reply.headers, "content-encoding"), "gzip")) return false;
  return !reply.ok() || value_of(reply.headers, "etag").starts_with("W/") ||
         (reply.status != 206 && !reply.headers.contains("content-length"));
}

std::optional<std::int64_t> seconds_of(const std::string& http_date) {
  std::tm parts{};
  std::istringstream text(http_date);
  text.imbue(std::locale::classic());
  if (!(text >> std::get_time(&parts, "%a, %d %b %Y %H:%M:%S"))) return std::nullopt;
  return ::timegm(&parts);
}

std::int64_t max_age_in(std::string_view cache_control) {
  constexpr std::string_view kName = "max-age=";
  for (const std::string_view each : split(cache_control, ',')) {
    const std::string_view directive = trim(each);
    if (!directive.starts_with(kName)) continue;
    return std::clamp<std::int64_t>(parse_integer(directive.substr(kName.size())).value_or(0), 0,
                                    INT32_MAX);
  }
  return 0;
}

// Whether Expires lies the max-age, or whole hours, after the reply's date.
bool expiry_looks_computed(const Headers& headers) {
  if (!headers.contains("expires")) return false;
  const auto expiry = seconds_of(value_of(headers, "expires"));
  const auto date = seconds_of(value_of(headers, "date"));
  if (!expiry || !date) return false;
  const std::int64_t life = *expiry - *date;
  constexpr std::int64_t kHour = 3600;
  return std::abs(life - max_age_in(value_of(headers, "cache-control"))) <= 1 ||
         (std::abs(life) + 1) % kHour <= 2;
}

// A stored date can look so by chance, so the store must once have been seen to move one.
Result<bool> has_moving_expiry(Client& client, const std::string& key, const Headers& headers,
                               const Context& context) {
  if (!expiry_looks_computed(headers)) return false;
  if (client.moves_expiry()) return true;
  pause_for(1100ms, context.stop_token());
  TRY(context.check());
  const Reply later = TRY(ask_for_stored(client, {.method = "HEAD", .key = key}, context));
  const auto stayed = [&](std::string_view name) {
    return value_of(headers, name) == value_of(later.headers, name);
  };
  if (later.ok() && stayed("last-modified") && !stayed("expires")) client.note_moving_expiry();
  return client.moves_expiry();
}

}  // namespace

bool is_metadata(std::string_view header) {
  return header.starts_with("x-amz-meta-") || std::ranges::count(kMetadata, header) > 0;
}

bool is_extra(std::string_view header) {
  return std::ranges::count(kExtras, header) > 0;
}

// R2 and GCS unpack a gzipped object unless gzip is accepted; but then some pack a plain one.
Result<Reply> ask_for_stored(Client& client, Request request, const Context& context) {
  request.headers["accept-encoding"] = "gzip";
  Reply reply = TRY(client.ask(request, context));
  if (!was_compressed_on_the_way(reply)) return reply;
  request.headers["accept-encoding"] = "identity";
  return client.ask(std::move(request), context);
}

Result<std::optional<Object>> find_object(Client& client, const std::string& key,
                                          const Context& context) {
  const Request request{.method = "HEAD", .key = key};
  const Reply reply = TRY(ask_for_stored(client, request, context));
  if (reply.ok()) return TRY(describe_object(client, key, reply, context));
  if (reply.status == 404) return std::nullopt;
  if (reply.status >= 500 || reply.status == 429) return client.refusal(request, reply);
  // The reply to a HEAD gives no reason, and may hide that the key is absent. A listing does not.
  Objects listed = TRY(list_objects(client, key, Depth::kFirstKey, context));
  if (listed.empty() || listed[0].key != key) return std::nullopt;
  listed[0].omission = kUnreadable;
  return std::move(listed[0]);
}

Result<Object> describe_object(Client& client, const std::string& key, const Reply& reply,
                               const Context& context) {
  const std::string range = value_of(reply.headers, "content-range");
  const auto size = parse_integer(reply.status == 206 ? range.substr(range.find('/') + 1)
                                                      : value_of(reply.headers, "content-length"));
  if (!size || *size < 0) return unexpected_reply("it gave no size for " + quote(key));
  Object object{.key = key,
                .size = static_cast<std::uint64_t>(*size),
                .etag = bare_etag(value_of(reply.headers, "etag"))};
  for (const auto& header : reply.headers) {
    if (is_metadata(header.first)) object.metadata.insert(header);
    if (is_extra(header.first)) object.extras.insert(header);
  }
  object.expiry_moves = TRY(has_moving_expiry(client, key, reply.headers, context));
  if (object.expiry_moves) object.metadata.erase("expires");
  if (is_archive(value_of(reply.headers, "x-amz-storage-class")) ||
      reply.headers.contains("x-amz-archive-status")) {
    object.omission = kArchived;
  }
  if (parse_integer(value_of(reply.headers, "x-amz-tagging-count")).value_or(0) > 0) {
    std::optional<Tags> tags = TRY(read_tags(client, key, context));
    object.tags_are_known = tags.has_value();
    object.tags = std::move(tags).value_or(Tags());
  }
  return object;
}

std::string omission_in(const Reply& reply) {
  if (reply.code == "InvalidObjectState") return std::string(kArchived);
  if (reply.code == "AccessDenied") return std::string(kUnreadable);
  if (is_about_kms_key(reply.code)) {
    return "encrypted with a KMS key that cannot be used, so not covered";
  }
  if (reply.status == 400 && contains(to_lower(reply.message), "encryption")) {
    return "encrypted with a customer's key, so not covered";
  }
  return {};
}

Result<std::string> find_omission(Client& client, const std::string& key, const Context& context) {
  const Request request{.key = key, .headers = {{"range", "bytes=0-0"}}};
  const Reply reply = TRY(ask_for_stored(client, request, context));
  std::string omission = omission_in(reply);
  if (reply.ok() || !omission.empty() || reply.status == 404 || reply.status == 416) {
    return omission;
  }
  return client.refusal(request, reply);
}

}  // namespace agents::s3
