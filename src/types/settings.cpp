#include "types/settings.hpp"

#include <arpa/inet.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::types {
namespace {

constexpr std::int64_t kMaxSeconds = 2'000'000;  // In milliseconds it still fits 32 bits.

Result<std::chrono::seconds> seconds_in(const HandlerConfig& config, std::string_view name,
                                        std::chrono::seconds otherwise) {
  const std::string text = setting(config, name);
  if (text.empty()) return otherwise;
  const auto seconds = parse_integer(text);
  if (seconds && *seconds >= 0 && *seconds <= kMaxSeconds) return std::chrono::seconds(*seconds);
  return fail(ErrorCode::kInvalidArgument, "--" + replace_all(name, "_", "-") + " is out of range",
              {}, "give up to " + with_commas(kMaxSeconds) + " seconds, or 0 for no limit");
}

}  // namespace

std::string setting(const HandlerConfig& config, std::string_view name) {
  const auto found = config.settings.find(name);
  return found == config.settings.end() ? "" : found->second;
}

Result<Timeouts> Timeouts::of(const HandlerConfig& config) {
  Timeouts timeouts;
  timeouts.connect = TRY(seconds_in(config, "connect_timeout", timeouts.connect));
  timeouts.statement = TRY(seconds_in(config, "statement_timeout", timeouts.statement));
  return timeouts;
}

bool is_local_host(const std::string& host) {
  if (host.empty() || host.starts_with('/') || host.starts_with('@')) return true;
  if (in_addr address{}; ::inet_pton(AF_INET, host.c_str(), &address) == 1) {
    return ntohl(address.s_addr) >> 24U == IN_LOOPBACKNET;
  }
  if (in6_addr address{}; ::inet_pton(AF_INET6, host.c_str(), &address) == 1) {
    return IN6_IS_ADDR_LOOPBACK(&address) ||
           (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[12] == IN_LOOPBACKNET);
  }
  return equals_ignoring_case(host, "localhost");
}

}  // namespace agents::types
