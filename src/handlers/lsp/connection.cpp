#include "handlers/lsp/connection.hpp"

#include <fmt/core.h>

#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "rpc/content_length.hpp"

namespace agents::lsp {
namespace {

using namespace std::chrono_literals;
using rpc::Json;

constexpr std::chrono::seconds kTimeToShutDown = 2s;
constexpr std::size_t kLinesOfErrors = 10;

// What a client that has no settings and no windows says to a server's request.
rpc::Answer answer_to(const rpc::Message& request) {
  if (request.method == "workspace/configuration") {
    const std::vector<std::string> nulls(request.params["items"].items().size(), "null");
    return "[" + join(nulls, ",") + "]";
  }
  if (request.method == "workspace/applyEdit") return R"({"applied":false})";
  for (const std::string_view prefix : {"client/", "window/", "workspace/"}) {
    if (request.method.starts_with(prefix)) return "null";
  }
  return rpc::fault(rpc::kMethodNotFound, "Method not found");
}

Result<std::unique_ptr<ChildProcess>> start(const Launch& launch, const fs::path& own_folder) {
  ChildProcess::Options options{.arguments = launch.settings.command,
                                .folder = launch.root,
                                .environment = {{"PWD", launch.root},
                                                {"PYTHONDONTWRITEBYTECODE", "1"},
                                                {"TMPDIR", own_folder},
                                                {"XDG_CACHE_HOME", own_folder}}};
  if (!launch.compile_commands.empty()) {
    TRY(write_private_file(own_folder / "compile_commands.json", launch.compile_commands));
    options.arguments.push_back("--compile-commands-dir=" + own_folder.native());
  }
  if (!launch.settings.confine) return ChildProcess::start(std::move(options));
  std::vector<Grant> grants = launch.grants;
  grants.push_back({own_folder, Grant::Access::kWrite});
  grants.push_back({"/dev/null", Grant::Access::kWrite});
  return start_confined(std::move(options), grants);
}

}  // namespace

Result<std::unique_ptr<Connection>> Connection::open(const Launch& launch, Listener listener) {
  TemporaryFolder folder = TRY(TemporaryFolder::create(launch.scratch));
  auto child = start(launch, folder.path());
  if (!child && child.error().code != ErrorCode::kUnsupported) {
    advise(child.error(),
           on_command_line("install the language server, or name another with --update --command"));
  }
  return std::make_unique<Connection>(launch, std::move(folder), TRY(std::move(child)),
                                      std::move(listener));
}

Connection::Connection(const Launch& launch, TemporaryFolder folder,
                       std::unique_ptr<ChildProcess> child, Listener listener)
    : name_("the language server " + quote(launch.settings.command.front())),
      timeout_(launch.settings.timeout),
      confined_(launch.settings.confine),
      folder_(std::move(folder)),
      child_(std::move(child)),
      listener_(std::move(listener)) {}

Connection::~Connection() {
  timeout_ = std::min(timeout_, kTimeToShutDown);
  std::ignore = without_exceptions([&]() -> Result<void> {
    if (!is_open()) return {};
    std::ignore = request("shutdown", "null", {});
    TRY(notify("exit", "null", {}));
    child_->finish(timeout_);
    return {};
  });
}

Result<Json> Connection::request(std::string_view method, std::string_view params,
                                 const Context& context) {
  response_ = {};
  const std::string message =
      fmt::format(R"({{"jsonrpc":"2.0","id":{},"method":"{}"{}{}}})", ++last_id_, method,
                  params == "null" ? "" : R"(,"params":)", params == "null" ? "" : params);
  TRY(or_give_up(send(message, context), method));
  TRY(await(method, [&] { return !response_.is_absent(); }, context));
  const Json error = response_["error"];
  if (!error.is_object()) return response_["result"];
  const std::string words = printable(error["message"].text().value_or(""));
  if (error["code"].integer() == rpc::kMethodNotFound) {
    return fail(ErrorCode::kUnsupported, fmt::format("{} does not offer {}", name_, method), words);
  }
  return fail(ErrorCode::kEngine, fmt::format("{} refused {}", name_, method), words);
}

Result<void> Connection::notify(std::string_view method, std::string_view params,
                                const Context& context) {
  const std::string message = params == "null"
                                  ? fmt::format(R"({{"jsonrpc":"2.0","method":"{}"}})", method)
                                  : rpc::encode_notification(method, params);
  return or_give_up(send(message, context), method);
}

Result<void> Connection::await(std::string_view what, const std::function<bool()>& done,
                               const Context& context) {
  return or_give_up(receive_until(done, deadline(), context), what);
}

Result<void> Connection::linger(std::chrono::milliseconds patience,
                                const std::function<bool()>& done, const Context& context) {
  Result<void> outcome = receive_until(done, ChildProcess::Clock::now() + patience, context);
  if (!outcome && outcome.error().code == ErrorCode::kTimeout) return {};
  return or_give_up(std::move(outcome), "diagnostics");
}

Result<void> Connection::send(std::string_view message, const Context& context) {
  return child_->write(rpc::framed(message), deadline(), context.stop_token());
}

Result<void> Connection::receive_until(const std::function<bool()>& done, Deadline deadline,
                                       const Context& context) {
  while (!done()) {
    const auto message = rpc::take_frame(received_);
    if (!message) return fail(ErrorCode::kEngine, message.error().message);
    if (*message) {
      TRY(take_in(**message, context));
    } else if (!TRY(child_->read(received_, deadline, context.stop_token()))) {
      return fail(ErrorCode::kIo, "its output has ended");
    }
  }
  return {};
}

Result<void> Connection::take_in(std::string_view text, const Context& context) {
  // A server may quote a file that is not UTF-8.
  const std::string valid = without_stray_bytes(text);
  const rpc::Message message = rpc::decode(valid);
  switch (message.kind) {
    case rpc::Message::Kind::kMalformed: return fail(ErrorCode::kEngine, message.problem.message);
    case rpc::Message::Kind::kRequest:
      return send(rpc::encode_response(message.id, answer_to(message)), context);
    case rpc::Message::Kind::kNotification: listener_(message); break;
    case rpc::Message::Kind::kResponse:
      if (message.id.integer() == last_id_) response_ = TRY(Json::parse(valid));
      break;
  }
  return {};
}

Result<void> Connection::or_give_up(Result<void> outcome, std::string_view awaited) {
  if (outcome) return outcome;
  Error error = std::move(outcome.error());
  // One that has closed its output is about to end, and its status says more than our signal.
  const int status = child_->finish(error.code == ErrorCode::kIo ? kTimeToShutDown : 0s);
  if (error.code == ErrorCode::kCancelled) return Failure(std::move(error));
  advise(error, on_command_line(
                    "check that --command starts a language server on standard input and output"));
  if (error.code == ErrorCode::kTimeout) {
    error.message = fmt::format("{} gave no answer to {} in {}", name_, awaited,
                                count_of(static_cast<std::uint64_t>(timeout_.count()), "second"));
    advise(error,
           on_command_line(
               "if it is only slow, raise the resource's --timeout; else check its --command"));
  } else if (error.code == ErrorCode::kEngine) {
    error.message = fmt::format("{} broke the protocol: {}", name_, error.message);
  } else {
    error.message = fmt::format("{} ended with status {} during {}", name_, status, awaited);
    if (confined_) {
      advise_also(error,
                  on_command_line("if it was denied a file, see --allow-read and --confine"));
    }
  }
  const std::string last_lines = child_->stderr_tail(kLinesOfErrors);
  error.cause = last_lines.empty() ? "it wrote nothing to standard error"
                                   : "its last lines on standard error were: " +
                                         printable(replace_all(last_lines, "\n", " | "));
  return Failure(std::move(error));
}

}  // namespace agents::lsp
