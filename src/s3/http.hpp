#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "agents/context.hpp"
#include "agents/result.hpp"

namespace agents::s3 {

// By lower-case name.
using Headers = std::map<std::string, std::string, std::less<>>;

// Empty if there is none of that name.
[[nodiscard]] std::string value_of(const Headers& headers, std::string_view name);

struct Response {
  long status = 0;
  Headers headers;
  std::string body;
};

struct HttpOptions {
  std::string ca_file;               // Empty for the system's authorities.
  std::chrono::seconds timeout{30};  // For connecting, and for any silence after that.
  bool direct = false;               // Ignores the environment's proxies.
};

// HTTP through libcurl, which is loaded at first use so that other commands do not pay for it.
// It keeps connections open, verifies TLS and follows no redirect. Safe to use from several
// threads at once.
class Http {
 public:
  explicit Http(HttpOptions options) : options_(std::move(options)) {}

  // Any status is a success. After kIo or kTimeout, trying again may work.
  Result<Response> send(const std::string& method, const std::string& url, const Headers& headers,
                        std::string_view body, const Context& context);

 private:
  using Connection = std::unique_ptr<void, void (*)(void*)>;

  Result<Connection> take_connection();

  HttpOptions options_;
  std::mutex mutex_;
  std::vector<Connection> idle_;
};

}  // namespace agents::s3
