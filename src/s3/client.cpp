#include "s3/client.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>

#include "agents/chunks.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/pause.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"

namespace agents::s3 {
namespace {

constexpr int kMaxAttempts = 5;
constexpr int kMaxTimeouts = 2;
constexpr int kFirstPauseMs = 100;
constexpr std::int64_t kMaxTimeoutSeconds = 86400;

Result<HttpOptions> options_of(const Profile& profile, const Address& address) {
  HttpOptions options{.ca_file = profile.option("ssl_ca", {"AWS_CA_BUNDLE"}, "ca_bundle"),
                      .direct = !address.location().remote};
  if (profile.field("timeout").empty()) return options;
  const std::int64_t seconds = parse_integer(profile.field("timeout")).value_or(0);
  if (seconds < 1 || seconds > kMaxTimeoutSeconds) {
    return fail(ErrorCode::kInvalidArgument, "--timeout is out of range", {},
                "give from 1 to " + with_commas(kMaxTimeoutSeconds) + " seconds");
  }
  options.timeout = std::chrono::seconds(seconds);
  return options;
}

Reply reply_of(const Request& request, Response response) {
  Reply reply{std::move(response)};
  // A copy or a completion can fail after its status has been sent.
  if (reply.ok() && request.method == "GET") return reply;
  pugi::xml_document document;
  document.load_buffer(reply.body.data(), reply.body.size());
  reply.code = document.child("Error").child_value("Code");
  reply.message = document.child("Error").child_value("Message");
  return reply;
}

bool is_passing(const Reply& reply) {
  return (reply.status >= 500 && reply.status != 501 && reply.status != 507) ||
         reply.status == 429 || reply.status == 408 || reply.code == "RequestTimeout" ||
         reply.code == "InternalError" || reply.code == "SlowDown" ||
         reply.code == "OperationAborted" || reply.code == "KMS.ThrottlingException";
}

// Twice as long each time, and scattered so that parallel requests do not return together.
Result<void> back_off(int attempt, const Context& context) {
  const int shortest = kFirstPauseMs << static_cast<unsigned>(attempt - 1);
  const int scatter = std::stoi(random_hex(4), nullptr, 16) % shortest;
  pause_for(std::chrono::milliseconds(shortest + scatter), context.stop_token());
  return context.check();
}

// A bucket with Object Lock takes no content without it, and no bucket takes tags.
void add_content_md5(Request& request) {
  if (request.method != "PUT" || !request.key || request.headers.contains("x-amz-copy-source")) {
    return;
  }
  if (auto md5 = content_md5(request.body)) request.headers["content-md5"] = std::move(*md5);
}

bool remove_conditions(Request& request) {
  return request.method != "GET" &&
         request.headers.erase("if-match") + request.headers.erase("if-none-match") > 0;
}

std::pair<ErrorCode, Advice> diagnose(const Reply& reply, const Address& address) {
  const std::string region = value_of(reply.headers, "x-amz-bucket-region");
  if (reply.status <= 400 && !region.empty() && region != address.region) {
    return {ErrorCode::kInvalidArgument,
            on_command_line("give the resource --region " + shell_word(region))};
  }
  if (reply.status / 100 == 3 || reply.code == "AuthorizationHeaderMalformed") {
    return {ErrorCode::kInvalidArgument, on_command_line("check --region and --endpoint")};
  }
  if (reply.code == "RequestTimeTooSkewed") {
    return {ErrorCode::kPermissionDenied, "set this machine's clock"};
  }
  if (contains(reply.code, "Token")) {
    return {ErrorCode::kPermissionDenied, "get a new session token"};
  }
  if (is_passing(reply)) return {ErrorCode::kIo, "try again later"};
  if (is_about_kms_key(reply.code)) return {ErrorCode::kPermissionDenied, "enable the KMS key"};
  switch (reply.status) {
    case 401:
    case 403: return {ErrorCode::kPermissionDenied, "check the access key and what it may do"};
    case 404: return {ErrorCode::kNotFound, on_command_line("check --bucket and --endpoint")};
    case 409:
    case 412: return {ErrorCode::kConflict, "stop the program that writes there, and try again"};
    case 400:
      return {ErrorCode::kInvalidArgument, on_command_line("check the path and --endpoint")};
    case 501: return {ErrorCode::kUnsupported, {}};
    default: return {ErrorCode::kIo, {}};
  }
}

}  // namespace

Result<void> check_fields(const Settings& fields) {
  const Profile profile = TRY(Profile::of(fields));
  TRY(options_of(profile, TRY(Address::of(profile))));
  if (const auto key = profile.credentials();
      !key && key.error().code == ErrorCode::kInvalidArgument) {
    return Failure(key.error());
  }
  return {};
}

bool is_about_kms_key(std::string_view code) {
  return std::ranges::any_of(
      std::array{"KMS.DisabledException", "KMS.KMSInvalidStateException", "KMS.NotFoundException",
                 "KMS.AccessDeniedException", "KMS.KeyUnavailableException", "kms:KeyNotFound"},
      [&](const char* each) { return code.starts_with(each); });
}

Failure unexpected_reply(std::string cause) {
  return fail(ErrorCode::kIo, "the store does not answer as S3 does", std::move(cause),
              on_command_line("check --endpoint"));
}

Result<std::unique_ptr<Client>> Client::create(const Settings& fields) {
  const Profile profile = TRY(Profile::of(fields));
  const Address address = TRY(Address::of(profile));
  const HttpOptions options = TRY(options_of(profile, address));
  return std::make_unique<Client>(address, TRY(profile.credentials()), options);
}

Result<Reply> Client::send(const Request& request, const Context& context) {
  Reply reply = TRY(ask(request, context));
  if (!reply.ok()) return refusal(request, reply);
  return reply;
}

Result<Reply> Client::ask(Request request, const Context& context) {
  const std::string body_sha256 = Digest::of(request.body).hex();
  add_content_md5(request);
  if (!has_conditional_writes_) remove_conditions(request);
  int timeouts = 0;
  for (int attempt = 1;; ++attempt) {
    auto reply = ask_once(request, body_sha256, context);
    if (reply && (reply->status == 501 || reply->code == "NotImplemented") &&
        remove_conditions(request)) {
      has_conditional_writes_ = false;
      continue;
    }
    const bool again =
        reply ? is_passing(*reply)
              : reply.error().code == ErrorCode::kIo ||
                    (reply.error().code == ErrorCode::kTimeout && ++timeouts < kMaxTimeouts);
    if (!again || attempt >= kMaxAttempts) return reply;
    TRY(back_off(attempt, context));
  }
}

Result<Reply> Client::ask_once(const Request& request, const std::string& body_sha256,
                               const Context& context) {
  const std::string path =
      request.key ? address_.object_path(*request.key) : address_.bucket_path();
  const std::string query = encode_query(request.query);
  Signable signable{request.method, path, query, request.headers, body_sha256};
  signable.headers["host"] = address_.host();
  // Google's and Cloudflare's front ends rewrite this one, which would break a signature over it.
  auto unsigned_header = signable.headers.extract("accept-encoding");
  Headers headers = sign(std::move(signable), credentials_, address_.region, std::time(nullptr));
  headers.insert(std::move(unsigned_header));
  const std::string url = fmt::format("{}://{}{}{}{}", address_.scheme, address_.host(), path,
                                      query.empty() ? "" : "?", query);
  return reply_of(request, TRY(http_.send(request.method, url, headers, request.body, context)));
}

Failure Client::refusal(const Request& request, const Reply& reply) const {
  auto [code, hint] = diagnose(reply, address_);
  const std::string subject =
      request.key ? quote(*request.key) : "the bucket " + quote(address_.bucket);
  Error error{code, fmt::format("the store refused {} on {}", request.method, subject),
              reply.code.empty() ? fmt::format("HTTP status {}", reply.status)
                                 : reply.code + ": " + reply.message};
  advise(error, std::move(hint));
  if (reply.code == "NoSuchBucket") {
    error.message = "the bucket " + quote(address_.bucket) + " does not exist";
    error.cause.clear();
  }
  return Failure(redacted(
      std::move(error),
      {credentials_.access_key_id, credentials_.secret_access_key, credentials_.session_token}));
}

}  // namespace agents::s3
