#include "drivers/dbx_client/agent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "drivers/dbx_client/values.hpp"

namespace agents::drivers::dbx_client {
namespace {

using rpc::Json;
using std::chrono::milliseconds;

constexpr std::size_t kMaxReplyBytes = std::size_t{512} << 20U;
constexpr std::size_t kMaxBannerBytes = std::size_t{1} << 20U;
constexpr std::size_t kMaxBannerLines = 1000;
constexpr milliseconds kStartUp{5000};  // On top of the connect timeout.
constexpr milliseconds kGrace{2000};    // To cancel, to close and to exit.

ChildProcess::Deadline deadline_after(milliseconds timeout) {
  return timeout.count() == 0 ? ChildProcess::kNever : ChildProcess::Clock::now() + timeout;
}

Failure broke_protocol(std::string cause) {
  return fail(
      ErrorCode::kIo, "the agent broke the DBX protocol", std::move(cause),
      on_command_line(
          "check that --agent starts a DBX agent, and that it logs to standard error only"));
}

Failure junk(std::string_view line, const std::vector<std::string>& secrets) {
  const Error masked = redacted({.cause = std::string(line.substr(0, 65536))}, secrets);
  return broke_protocol("it printed: " + shorten(printable(masked.cause), 200));
}

Error error_in(const Json& fault) {
  const std::string message(fault["message"].text().value_or("the agent gave no reason"));
  ErrorCode code = ErrorCode::kEngine;
  if (fault["data"]["sqlState"].text() == "25006") code = ErrorCode::kReadOnly;
  if (to_lower(message).starts_with("unknown method") || fault["code"].integer() == -32601) {
    code = ErrorCode::kUnsupported;
  }
  return {.code = code, .message = message};
}

bool speaks_version_2(const Json& handshake) {
  const std::vector<Json> capabilities = handshake["capabilities"].items();
  return handshake["protocolVersion"].integer() >= 2 &&
         std::ranges::count(capabilities, "multi_session", &Json::text) > 0;
}

}  // namespace

Failure malformed(std::string_view method, std::string_view problem) {
  return fail(ErrorCode::kIo, "the agent broke the DBX protocol",
              fmt::format("its reply to {} {}", method, problem),
              "report it to the agent's author");
}

Result<std::unique_ptr<Agent>> Agent::start(AgentSettings settings, const Context& context) {
  auto process = ChildProcess::start(settings.program);
  if (!process) {
    // Not kNotFound, which would mean that the database is absent.
    return fail(ErrorCode::kIo, process.error().message, process.error().cause,
                on_command_line("check --agent and --working-dir; no shell reads the command"));
  }
  std::unique_ptr<Agent> agent(
      new Agent(std::move(settings), std::move(*process), context.stop_token()));
  TRY(agent->open());
  return agent;
}

Agent::Agent(AgentSettings settings, std::unique_ptr<ChildProcess> process, std::stop_token stop)
    : settings_(std::move(settings)), process_(std::move(process)), stop_(std::move(stop)) {}

Agent::~Agent() {
  if (!lost_) close();
}

Result<void> Agent::open() {
  const milliseconds timeout = settings_.connect_timeout.count() == 0
                                   ? milliseconds()
                                   : settings_.connect_timeout + kStartUp;
  if (const auto ready = await_ready(deadline_after(timeout)); !ready) {
    return lose(ready.error(), {});
  }
  const auto offer = [](JsonWriter& json) {
    json.key("appVersion").text("").key("supportedProtocolVersions");
    json.begin_array().number(2).end_array();
  };
  // The oldest agents know no handshake.
  const auto handshake = call("handshake", offer, timeout);
  if (lost_) return Failure(*lost_);
  if (handshake && speaks_version_2(*handshake)) session_ = random_hex(32);

  const auto address = [this](JsonWriter& json) { settings_.write_connect_params(json); };
  const auto opened = call(session_.empty() ? "connect" : "open_session", address, timeout);
  if (lost_) return Failure(*lost_);
  TRY(retitled(opened, "the agent could not connect",
               on_command_line("check the resource's fields: agents resource show")));
  connected_ = true;
  return {};
}

// Until then, a runtime may print whatever it likes.
Result<void> Agent::await_ready(Deadline deadline) {
  for (std::size_t skipped = 0; !ready_; ++skipped) {
    const std::string line = TRY(receive_line(deadline, stop_));
    const auto greeting = Json::parse(line);
    ready_ = greeting && (*greeting)["ready"].boolean() == true;
    if (!ready_ && (greeting || skipped > kMaxBannerLines)) return junk(line, settings_.secrets);
  }
  return {};
}

Result<Json> Agent::call(std::string_view method, const Params& params) {
  return call(method, params, settings_.request_timeout);
}

Result<Json> Agent::call(std::string_view method, const Params& params, milliseconds timeout) {
  if (lost_) return Failure(*lost_);
  std::stop_source either;
  const auto give_up = [&either] { either.request_stop(); };
  const std::stop_callback on_stop(stop_, give_up);
  const std::stop_callback on_interrupt(
      [this] {
        const std::scoped_lock lock(interruption_mutex_);
        return interruption_.get_token();
      }(),
      give_up);

  const Deadline deadline = deadline_after(timeout);
  const auto reply = send(method, params, deadline, either.get_token()).and_then([&] {
    return receive_reply(deadline, either.get_token());
  });
  if (!reply) return lose(reply.error(), method);
  const Json fault = (*reply)["error"];
  if (fault.is_absent() || fault.is_null()) return (*reply)["result"];
  return Failure(redacted(error_in(fault), settings_.secrets));
}

void Agent::interrupt(bool interrupted) {
  const std::scoped_lock lock(interruption_mutex_);
  if (interrupted) {
    interruption_.request_stop();
  } else if (interruption_.stop_requested()) {
    interruption_ = {};
  }
}

Result<void> Agent::send(std::string_view method, const Params& params, Deadline deadline,
                         const std::stop_token& stop) {
  JsonWriter json;
  json.begin_object().key("jsonrpc").text("2.0").key("id").number(++last_id_);
  json.key("method").text(method).key("params").begin_object();
  if (params) params(json);
  if (!session_.empty() && method != "shutdown") json.key("agentSessionId").text(session_);
  return process_->write(json.end_object().end_object().take() + "\n", deadline, stop);
}

Result<Json> Agent::receive_reply(Deadline deadline, const std::stop_token& stop) {
  while (true) {
    const std::string line = TRY(receive_line(deadline, stop));
    if (trim(line).empty()) continue;
    const auto parsed = Json::parse(with_exact_numbers(line));
    if (!parsed) {
      Failure unreadable = junk(line, settings_.secrets);
      unreadable.value().cause += "; " + parsed.error().message;
      return unreadable;
    }
    Json reply = *parsed;
    const Json id = reply["id"];
    const bool answers = !reply["result"].is_absent() || reply["error"].is_object();
    const bool has_id = !id.is_absent() && !id.is_null();
    // One request is open at a time, so an answer without an id is that one's.
    if (answers && (!has_id || id.integer() == static_cast<std::int64_t>(last_id_))) return reply;
    if (has_id || !reply.is_object()) return junk(line, settings_.secrets);
  }
}

Result<std::string> Agent::receive_line(Deadline deadline, const std::stop_token& stop) {
  std::size_t end = received_.find('\n');
  while (end == std::string::npos) {
    const std::size_t searched = received_.size();
    const std::string_view start = trim(std::string_view(received_).substr(0, 100));
    if (ready_ ? !start.empty() && !start.starts_with('{') : searched > kMaxBannerBytes) {
      return junk(received_, settings_.secrets);
    }
    if (!TRY(process_->read(received_, deadline, stop))) {
      return fail(ErrorCode::kIo, "the agent closed its output");
    }
    end = received_.find('\n', searched);
    if (std::min(end, received_.size()) > kMaxReplyBytes) {
      return fail(ErrorCode::kIo,
                  fmt::format("a reply of the agent is larger than {} MiB", kMaxReplyBytes >> 20U),
                  {}, "ask for fewer rows, or for shorter values");
    }
  }
  std::string line = received_.substr(0, end);
  received_.erase(0, end + 1);
  return line;
}

// Whatever was committed is safe by now, so an agent that dawdles is not waited for.
void Agent::close() {
  const Deadline deadline = deadline_after(kGrace);
  const auto ask = [&](std::string_view method) {
    return send(method, {}, deadline, {}).and_then([&] { return receive_reply(deadline, {}); });
  };
  if (connected_) std::ignore = ask(session_.empty() ? "disconnect" : "close_session");
  std::ignore = send("shutdown", {}, deadline, {});
  process_->finish(kGrace);
}

// `method` is empty before the agent is ready.
Failure Agent::lose(Error error, std::string_view method) {
  const bool gave_up = error.code == ErrorCode::kTimeout || error.code == ErrorCode::kCancelled;
  // A server goes on with a statement whose client has merely vanished.
  const bool cancelled = gave_up && connected_ && !session_.empty() &&
                         send("cancel_session", {}, deadline_after(kGrace), {});
  if (cancelled) std::ignore = receive_line(deadline_after(kGrace), {});
  const bool crashed = !gave_up && error.hint.empty();
  const int status = process_->finish(crashed || cancelled ? kGrace : milliseconds());

  const std::string when = method.empty() ? "before it was ready" : fmt::format("in {}", method);
  if (crashed) {
    error.message = fmt::format("the agent ended with status {} {}", status, when);
    advise(error, on_command_line("run the command of --agent by hand to see whether it starts"));
  } else if (error.code == ErrorCode::kTimeout) {
    error.message = "the agent fell silent " + when;
    advise(error,
           on_command_line("if it is only slow, raise --connect-timeout or --statement-timeout"));
  }
  const std::string tail = process_->stderr_tail();
  if (error.code != ErrorCode::kCancelled && !tail.empty()) {
    error.cause += fmt::format("{}its last words: {}", error.cause.empty() ? "" : "; ", tail);
  }
  lost_ = redacted(std::move(error), settings_.secrets);
  return Failure(*lost_);
}

}  // namespace agents::drivers::dbx_client
