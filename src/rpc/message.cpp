#include "rpc/message.hpp"

#include <fmt/core.h>

#include "base/json_writer.hpp"

namespace agents::rpc {
namespace {

constexpr std::size_t kSlackBytes = 32;

std::string as_json(std::string_view text) {
  return JsonWriter().text(text).take();
}

// Empty for a sound request or notification.
std::string_view flaw_of(const Json& document, bool versioned) {
  if (document.is_array()) return "batches are not supported; send each message alone";
  if (!document.is_object()) return "a message is a JSON object";
  if (versioned && document["jsonrpc"].text() != "2.0") return R"("jsonrpc" must be "2.0")";
  const Json id = document["id"];
  if (!id.is_absent() && !id.text() && !id.integer()) {
    return R"("id" must be a string or an integer)";
  }
  if (!document["method"].text()) return R"("method" must be a string)";
  const Json params = document["params"];
  if (!params.is_absent() && !params.is_null() && !params.is_object() && !params.is_array()) {
    return R"("params" must be an object or an array)";
  }
  return {};
}

}  // namespace

tl::unexpected<Fault> fault(int code, std::string message, std::string data) {
  return tl::unexpected(Fault{code, std::move(message), std::move(data)});
}

Message decode(std::string_view text, bool takes_unversioned) {
  const Result<Json> parsed = Json::parse(text);
  if (!parsed) return {.problem = {kParseError, "Parse error: " + parsed.error().message}};
  const Json& document = *parsed;

  Message message{.versioned = !takes_unversioned || !document["jsonrpc"].is_absent()};
  if (!document["params"].is_null()) message.params = document["params"];
  if (const Json id = document["id"]; id.text() || id.integer()) message.id = id;
  if (document["method"].is_absent() &&
      !(document["result"].is_absent() && document["error"].is_absent())) {
    message.kind = Message::Kind::kResponse;
    message.result = document["result"];
  } else if (const std::string_view flaw = flaw_of(document, message.versioned); !flaw.empty()) {
    message.problem = {kInvalidRequest, fmt::format("Invalid request: {}", flaw)};
  } else {
    message.kind = message.id.is_absent() ? Message::Kind::kNotification : Message::Kind::kRequest;
    message.method = *document["method"].text();
  }
  return message;
}

std::string encode_response(const Json& id, const Answer& answer) {
  std::string text = R"({"jsonrpc":"2.0","id":)" + id.dump();
  if (answer) {
    // A result may have megabytes, so it is copied once; the slack is also for the framing.
    text.reserve(text.size() + answer->size() + kSlackBytes);
    text.append(R"(,"result":)").append(*answer).append("}");
    return text;
  }
  const Fault& error = answer.error();
  return text + fmt::format(R"(,"error":{{"code":{},"message":{}{}}}}})", error.code,
                            as_json(error.message),
                            error.data.empty() ? "" : R"(,"data":)" + error.data);
}

std::string encode_request(std::int64_t id, std::string_view method, std::string_view params) {
  return fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":{},"params":{}}})", id, as_json(method),
                     params);
}

std::string encode_notification(std::string_view method, std::string_view params) {
  return fmt::format(R"({{"jsonrpc":"2.0","method":{},"params":{}}})", as_json(method), params);
}

}  // namespace agents::rpc
