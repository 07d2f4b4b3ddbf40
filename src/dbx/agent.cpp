// The one server behind every agent.

#include "dbx/agent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/redaction.hpp"
#include "dbx/faults.hpp"
#include "dbx/methods.hpp"

namespace agents::dbx {
namespace {

constexpr int kErrorCode = -1;  // The host reads nothing into it.
constexpr std::chrono::seconds kPatienceAtEnd{3};

constexpr std::string_view kHelp =
    "A database agent for DBX, which starts it and speaks JSON-RPC 2.0 to it on standard input "
    "and\n"
    "output. It takes no other option than --help and --version.\n";

const Method* find_in(std::span<const Method> methods, std::string_view name) {
  const auto found = std::ranges::find(methods, name, &Method::name);
  return found == methods.end() ? nullptr : &*found;
}

const Method* method_of(const rpc::Message& request) {
  return request.versioned ? find_method(request.method)
                           : find_in(duckdb_slot_methods(), request.method);
}

Stage stage_of(const rpc::Message& request) {
  if (request.kind == rpc::Message::Kind::kMalformed) return Stage::kRequest;
  const Method* method = method_of(request);
  return method == nullptr ? Stage::kExecute : method->stage;
}

std::string session_id_of(const rpc::Message& request) {
  return std::string(request.params["agentSessionId"].text().value_or(""));
}

// Without the hint, which is written for users of the `agents` command.
std::string message_of(const Error& error) {
  return error.cause.empty() ? error.message : error.message + ": " + error.cause;
}

bool comes_from_engine(ErrorCode code) {
  using enum ErrorCode;
  return code == kEngine || code == kBusy || code == kPermissionDenied || code == kReadOnly;
}

class Service final : public rpc::Service {
 public:
  explicit Service(const Agent& agent) : agent_(agent), sessions_(agent.connect) {}

  bool is_slow(const rpc::Message& request) const override {
    const Stage stage = stage_of(request);
    return stage != Stage::kRequest && stage != Stage::kCancel;
  }

  std::string queue_of(const rpc::Message& request) const override {
    return request.method == "test_connection" ? "test " + request.id.dump()
                                               : session_id_of(request);
  }

  rpc::Json cancelled_by(const rpc::Message& /*notification*/) const override { return {}; }

  rpc::Answer answer(const rpc::Call& transport) override {
    const rpc::Message& request = transport.request;
    const Call call{.agent = agent_,
                    .sessions = sessions_,
                    .transport = transport,
                    .session_id = session_id_of(request),
                    .params = Params(request.params),
                    .context = transport.stop};
    in_duckdb_slot_ = !request.versioned;
    if (request.method == "handshake") structures_errors_ = offers_version_2(request.params);
    if (request.method == "open_session" && sessions_.is_full()) {
      return fault_of(request,
                      {ErrorCode::kBusy, fmt::format("{} sessions are open", Sessions::kLimit)},
                      {Stage::kConnect, Category::kResource});
    }
    const Method* method = method_of(request);
    Result<std::string> result = without_exceptions([&]() -> Result<std::string> {
      if (method == nullptr) return fail(ErrorCode::kUsage, "Unknown method: " + request.method);
      TRY(call.params.text("agentSessionId"));
      return method->answer(call);
    });
    if (result) return std::move(*result);
    return fault_of(request, result.error(), judge(call, result.error().code));
  }

  // The transport's own faults, such as for a malformed line, come here without `data`.
  std::string encode(const rpc::Message& request, const rpc::Answer& answer) const override {
    const bool malformed = request.kind == rpc::Message::Kind::kMalformed;
    if (malformed ? in_duckdb_slot_.load() : !request.versioned) {
      return encode_for_duckdb_slot(request.id, answer);
    }
    if (answer || !answer.error().data.empty() || !structures_errors_) {
      return rpc::encode_response(request.id, answer);
    }
    return rpc::encode_response(
        request.id, rpc::fault(answer.error().code, answer.error().message,
                               to_json({stage_of(request)}, request.params["agentSessionId"])));
  }

 private:
  static Verdict judge(const Call& call, ErrorCode code) {
    Verdict verdict{stage_of(call.transport.request)};
    bool link_is_dead = false;
    if (verdict.stage == Stage::kExecute || verdict.stage == Stage::kFetch) {
      std::ignore = call.with_session([&](sql::ClientSession& session) {
        if (comes_from_engine(code)) verdict.diagnostics = session.connection().diagnostics();
        link_is_dead = code == ErrorCode::kIo && !session.probe(call.context);
        return "";
      });
    }
    verdict.category = category_of(code, verdict.stage, link_is_dead);
    return verdict;
  }

  rpc::Answer fault_of(const rpc::Message& request, Error error, const Verdict& verdict) const {
    if (verdict.stage == Stage::kConnect) error = redacted(std::move(error), secrets_in(request));
    std::string data;
    if (!request.versioned) {
      data = JsonWriter().text(to_string(error.code)).take();
    } else if (structures_errors_) {
      data = to_json(verdict, request.params["agentSessionId"]);
    }
    return rpc::fault(kErrorCode, message_of(error), std::move(data));
  }

  static std::vector<std::string> secrets_in(const rpc::Message& request) {
    std::vector<std::string> secrets =
        credentials_in(request.params["connection_string"].text().value_or(""));
    secrets.emplace_back(request.params["password"].text().value_or(""));
    return secrets;
  }

  // A fault's `data` is its code there.
  static std::string encode_for_duckdb_slot(const rpc::Json& id, const rpc::Answer& answer) {
    if (answer) return fmt::format(R"({{"id":{},"ok":true,"result":{}}})", id.dump(), *answer);
    const rpc::Fault& fault = answer.error();
    return fmt::format(R"({{"id":{},"ok":false,"error":{{"code":{},"message":{}}}}})", id.dump(),
                       fault.data.empty() ? R"("usage")" : fault.data,
                       JsonWriter().text(fault.message).take());
  }

  const Agent& agent_;
  Sessions sessions_;
  std::atomic<bool> structures_errors_ = true;
  std::atomic<bool> in_duckdb_slot_ = false;  // Going by the last request.
};

Result<void> serve(const Agent& agent) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  rpc::StandardStreams streams = TRY(rpc::take_standard_streams());
  rpc::LineChannel channel(std::move(streams.input), std::move(streams.output));
  TRY(channel.send(R"({"ready":true})"));
  Service service(agent);
  return rpc::serve(channel, service, {},
                    {.answers_cancelled = true,
                     .takes_unversioned = agent.serves_duckdb_slot,
                     .patience_at_end = kPatienceAtEnd});
}

}  // namespace

std::string_view project_version() {
  return AGENTS_VERSION;
}

const Method* find_method(std::string_view name) {
  for (const auto methods : {sql_methods(), metadata_methods(), lifecycle_methods()}) {
    if (const Method* method = find_in(methods, name)) return method;
  }
  return nullptr;
}

int run(const Agent& agent, int argc, const char* const* argv) {
  for (const std::string_view argument : std::span(argv + 1, argv + argc)) {
    if (argument != "--help" && argument != "--version") continue;
    fmt::print("dbx-agent-{} {}\n{}", agent.name, agent.version, argument == "--help" ? kHelp : "");
    return 0;
  }
  const Result<void> served = without_exceptions([&] { return serve(agent); });
  if (served) return 0;
  fmt::print(stderr, "dbx-agent-{}: {}\n", agent.name, message_of(served.error()));
  return 1;
}

}  // namespace agents::dbx
