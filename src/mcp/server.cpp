#include "mcp/server.hpp"

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/postgres/keeping.hpp"
#include "mcp/revision.hpp"
#include "mcp/schemas.hpp"
#include "mcp/toolbox.hpp"
#include "rpc/server.hpp"

namespace agents::mcp {
namespace {

constexpr std::size_t kMaxMethodBytes = 200;
constexpr std::size_t kSessionDigits = 8;

std::string instructions(Mode mode) {
  const std::string start = "These are real databases and files. Call `resources` first. ";
  if (mode == Mode::kReadOnly) return start + "You can read them, but not change them.";
  const std::string writing =
      "Every write, edit and delete is a step: read what it changed, and call `revert` if that "
      "is not what you meant.";
  if (mode == Mode::kDirect) return start + writing + " Try a risky one with `dry_run` first.";
  return start + writing +
         " Your changes go to sandboxes, which you read under the same names. They reach the "
         "originals only when a person runs `agents sandbox commit`, so say when you have "
         "finished.";
}

void write_identity(JsonWriter& json) {
  json.begin_object().key("name").text("agents").key("version").text(AGENTS_VERSION).end_object();
}

class Server final : public rpc::Service {
 public:
  Server(const Workspace& whole, Workspace selected, const ServerOptions& options)
      : mode_(options.mode),
        access_(whole, std::move(selected), options, notes_),
        toolbox_(options, access_, notes_, elicitation_) {}

  // Only these use `access_` and `notes_`, which therefore need no lock.
  bool is_slow(const rpc::Message& request) const override {
    return request.method == "tools/call" || request.method == "resources/list" ||
           request.method == "resources/read";
  }

  rpc::Answer answer(const rpc::Call& call) override {
    const auto era = era_of(call.request);
    if (!era) return tl::unexpected(era.error());
    JsonWriter result;
    const Handled handled = dispatch(call, *era, result.begin_object());
    if (!handled) return tl::unexpected(handled.error());
    if (*era == Era::kPerRequest) {
      result.key("resultType")
          .text(*handled == ResultType::kComplete ? "complete" : "input_required");
      result.key("_meta").begin_object();
      write_identity(result.key("io.modelcontextprotocol/serverInfo"));
      result.end_object();
      // Every other result may be cached; but anyone can change a schema at any time.
      if (call.request.method != "tools/call" && call.request.method != "ping") {
        result.key("ttlMs").number(0).key("cacheScope").text("private");
      }
    }
    return result.end_object().take();
  }

  rpc::Json cancelled_by(const rpc::Message& notification) const override {
    return notification.method == "notifications/cancelled" ? notification.params["requestId"]
                                                            : rpc::Json();
  }

 private:
  Handled dispatch(const rpc::Call& call, Era era, JsonWriter& result) {
    const std::string& method = call.request.method;
    if (method == "tools/call") return toolbox_.call(call, era, result);
    if (method == "resources/list") return list_schemas(access_, call, result);
    if (method == "resources/read") return read_schema(access_, call, era, result);
    if (method == "initialize") return initialize(call.request.params, result);
    if (method == "server/discover") {
      write_revisions(result.key("supportedVersions"));
      write_offer(result);
    } else if (method == "tools/list") {
      toolbox_.list(result);
    } else if (method == "resources/templates/list") {
      result.key("resourceTemplates").begin_array().end_array();
    } else if (method != "ping") {
      return rpc::fault(rpc::kMethodNotFound,
                        "Method not found: " + quote(abridged(method, kMaxMethodBytes)));
    }
    return {};
  }

  Handled initialize(const rpc::Json& params, JsonWriter& result) {
    const auto requested = params["protocolVersion"].text();
    if (!requested) return rpc::fault(rpc::kInvalidParams, R"("protocolVersion" must be a string)");
    elicitation_.greet(params["capabilities"]);
    write_identity(result.key("protocolVersion").text(negotiate(*requested)).key("serverInfo"));
    write_offer(result);
    return {};
  }

  void write_offer(JsonWriter& result) const {
    result.key("capabilities").begin_object().key("tools").begin_object().end_object();
    result.key("resources").begin_object().end_object().end_object();
    result.key("instructions").text(instructions(mode_));
  }

  Mode mode_;
  Notes notes_;
  Access access_;
  Elicitation elicitation_;
  Toolbox toolbox_;
};

}  // namespace

Result<void> serve_stdio(const Workspace& workspace, ServerOptions options,
                         const std::stop_token& stop) {
  if (options.session.empty()) options.session = "mcp-" + random_hex(kSessionDigits);
  const engines::postgres::ConnectionKeeping keeping;
  const Workspace whole = workspace.in_session(options.session);
  Server server(whole, TRY(whole.restricted_to(options.selectors)), options);
  auto [input, output] = TRY(rpc::take_standard_streams());
  rpc::LineChannel channel(std::move(input), std::move(output));
  return rpc::serve(channel, server, stop);
}

}  // namespace agents::mcp
