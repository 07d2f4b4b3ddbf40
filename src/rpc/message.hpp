#pragma once

#include <tl/expected.hpp>

#include <string>
#include <string_view>

#include "rpc/json.hpp"

// The messages of JSON-RPC 2.0, whatever carries them. There are no batches.
namespace agents::rpc {

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kInternalError = -32603;

// The `error` of a response.
struct Fault {
  int code = kInternalError;
  std::string message;
  std::string data;  // As JSON; empty for none.
};

// A response's `result` as JSON, or its `error`.
using Answer = tl::expected<std::string, Fault>;

[[nodiscard]] tl::unexpected<Fault> fault(int code, std::string message, std::string data = {});

struct Message {
  enum class Kind { kRequest, kNotification, kResponse, kMalformed };

  Kind kind = Kind::kMalformed;
  Json id;  // A string or an integer; absent if there is none that could be answered.
  std::string method;
  Json params;            // An object, an array, or absent.
  Json result;            // Of a response that is no error.
  Fault problem;          // What to answer to a malformed one.
  bool versioned = true;  // Whether it has the member "jsonrpc".
};

[[nodiscard]] Message decode(std::string_view text, bool takes_unversioned = false);

[[nodiscard]] std::string encode_response(const Json& id, const Answer& answer);
// `params` is JSON.
[[nodiscard]] std::string encode_request(std::int64_t id, std::string_view method,
                                         std::string_view params);
[[nodiscard]] std::string encode_notification(std::string_view method, std::string_view params);

}  // namespace agents::rpc
