#include "s3/address.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "types/settings.hpp"

namespace agents::s3 {
namespace {

constexpr std::string_view kS3Scheme = "s3://";

bool consists_of(std::string_view text, std::string_view punctuation) {
  return std::ranges::all_of(
      text, [&](char c) { return is_alphanumeric(c) || contains(punctuation, c); });
}

// Only a person can correct the resource.
Failure invalid(std::string message, std::string hint) {
  return fail(ErrorCode::kInvalidArgument, std::move(message), {},
              on_command_line(std::move(hint)));
}

std::string aws_endpoint(std::string_view region) {
  return fmt::format("https://s3.{}.amazonaws.com{}", region,
                     region.starts_with("cn-") ? ".cn" : "");
}

// The URL is not repeated in the error: it may hold a key.
Result<void> set_endpoint(std::string_view url, Address& address) {
  const std::size_t scheme_end = std::min(url.find("://"), url.size());
  address.scheme = to_lower(url.substr(0, scheme_end));
  url.remove_prefix(std::min(scheme_end + 3, url.size()));
  while (url.ends_with('/')) url.remove_suffix(1);
  address.authority = to_lower(url.substr(0, url.find('/')));
  address.base_path = url.substr(address.authority.size());
  const std::string_view usual_port = address.scheme == "http" ? ":80" : ":443";
  if (address.authority.ends_with(usual_port))
    address.authority.erase(address.authority.rfind(':'));
  if ((address.scheme == "http" || address.scheme == "https") && !address.authority.empty() &&
      consists_of(address.authority, "-._:[]") && consists_of(address.base_path, "-._~/")) {
    return {};
  }
  return invalid("the endpoint is not a plain URL",
                 "give it as https://HOST or http://HOST:PORT, without a key or a bucket");
}

Result<std::string> prefix_of(std::string prefix) {
  prefix.erase(0, prefix.find_first_not_of('/'));
  if (!prefix.empty() && !prefix.ends_with('/')) prefix += '/';
  // A store that resolves dots would put the keys somewhere else.
  const auto is_dots = [](std::string_view name) { return name == "." || name == ".."; };
  if (is_utf8(prefix) && prefix != kClonesPrefix &&
      std::ranges::none_of(split(prefix, '/'), is_dots)) {
    return prefix;
  }
  return invalid(quote(prefix) + " cannot be a prefix",
                 "name a folder of the bucket, as in --prefix reports/daily");
}

Result<bool> is_virtual_hosted(const Address& address, std::string_view style) {
  if (style == "path" || style == "virtual") return style == "virtual";
  if (!style.empty() && style != "auto")
    return invalid(quote(style) + " is no addressing style", "use path or virtual");
  // AWS's certificates cover no other names.
  return address.endpoint() == aws_endpoint(address.region) && consists_of(address.bucket, "-") &&
         address.bucket == to_lower(address.bucket);
}

std::string without_port(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

}  // namespace

Result<Address> Address::of(const Profile& profile) {
  Address address{
      .region = profile.option("region", {"AWS_REGION", "AWS_DEFAULT_REGION"}, "region"),
      .bucket = profile.field("bucket")};
  if (address.bucket.empty()) {
    return invalid("the resource names no bucket", "give it one with --bucket");
  }
  if (!consists_of(address.bucket, "-._") || !is_alphanumeric(address.bucket.front())) {
    return invalid(quote_masked(address.bucket) + " is not a bucket's name",
                   "give the name alone, as in --bucket my-data --prefix reports");
  }
  if (address.region.empty()) address.region = "us-east-1";
  if (!consists_of(address.region, "-_")) {
    return invalid(quote(address.region) + " is not a region", "give one like --region eu-west-1");
  }
  const std::string endpoint = TRY(profile.endpoint());
  TRY(set_endpoint(endpoint.empty() ? aws_endpoint(address.region) : endpoint, address));
  address.prefix = TRY(prefix_of(profile.field("prefix")));
  const std::string style = profile.option("addressing_style", {}, "s3.addressing_style");
  address.virtual_hosted = TRY(is_virtual_hosted(address, style));
  return address;
}

std::string Address::host() const {
  return virtual_hosted ? bucket + "." + authority : authority;
}

std::string Address::bucket_path() const {
  return base_path + "/" + (virtual_hosted ? "" : bucket);
}

std::string Address::object_path(std::string_view key) const {
  return bucket_path() + (virtual_hosted ? "" : "/") + encode_path(prefix) + encode_path(key);
}

Location Address::location() const {
  const std::string place = bucket + "/" + prefix;
  const std::string uri = std::string(kS3Scheme) + place;
  return {.text = endpoint() == aws_endpoint(region) ? uri : endpoint() + "/" + place,
          .remote = !types::is_local_host(without_port(authority)),
          .address = uri};
}

bool Address::is_reserved(std::string_view key) const {
  return prefix.empty() && key.starts_with(kClonesPrefix);
}

Result<Settings> Address::fields_for(std::string_view location) const {
  for (const std::string& start : {std::string(kS3Scheme), endpoint() + "/"}) {
    if (!location.starts_with(start)) continue;
    const std::string place(location.substr(start.size()));
    const std::size_t slash = std::min(place.find('/'), place.size());
    return Settings{{"bucket", place.substr(0, slash)}, {"prefix", place.substr(slash)}};
  }
  return invalid(quote_masked(location) + " is no resource, and no place in this store",
                 "give s3://BUCKET/PREFIX; for another store, add a resource and name that");
}

}  // namespace agents::s3
