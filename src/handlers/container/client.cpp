#include "handlers/container/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/child_process.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "types/settings.hpp"

namespace agents::handlers::container {
namespace {

constexpr std::chrono::seconds kDefaultTimeout{120};
constexpr std::chrono::seconds kForEver = std::chrono::hours(24 * 365);
constexpr std::size_t kErrorLines = 5;

// The `x` keeps a final newline from being dropped.
constexpr std::string_view kUnescapeAndRun = R"(
for word; do shift; word=$(printf '%bx' "$word"); set -- "$@" "${word%x}"; done
exec "$@")";

// For `printf %b`.
std::string escaped(std::string_view word) {
  std::string text;
  for (const char c : word) {
    const auto byte = static_cast<unsigned char>(c);
    text += byte >= 0x80 || c == '\\' ? fmt::format("\\0{:03o}", byte) : std::string(1, c);
  }
  return text;
}

// One run of a program.
class Exchange {
 public:
  Exchange(ChildProcess& child, std::chrono::seconds timeout, const Context& context)
      : child_(child), timeout_(timeout), context_(context) {}

  Result<Reply> run(const Streams& streams) {
    const Result<void> outcome = transfer(streams);
    // A stream that broke off as the program ended is better explained by the program.
    if (!outcome && !broke_off_) return Failure(outcome.error());
    Reply reply{.status = child_.finish(timeout_), .errors = child_.stderr_tail(kErrorLines)};
    if (reply.status == 0) TRY(outcome);
    reply.out = std::move(output_);
    return reply;
  }

 private:
  Result<void> transfer(const Streams& streams) {
    if (streams.feed) return streams.feed(std::bind_front(&Exchange::send, this));
    if (streams.drain) return streams.drain(std::bind_front(&Exchange::receive, this));
    while (TRY(child_.read(output_, deadline(), context_.stop_token()))) {
    }
    return {};
  }

  Result<void> send(std::string_view bytes) {
    auto sent = child_.write(bytes, deadline(), context_.stop_token());
    broke_off_ = !sent && sent.error().code == ErrorCode::kIo;
    return sent;
  }

  Result<std::size_t> receive(std::span<char> buffer) {
    const std::size_t size = TRY(child_.read(buffer, deadline(), context_.stop_token()));
    broke_off_ = size == 0;
    return size;
  }

  ChildProcess::Deadline deadline() const { return ChildProcess::Clock::now() + timeout_; }

  ChildProcess& child_;
  std::chrono::seconds timeout_;
  const Context& context_;
  std::string output_;
  bool broke_off_ = false;
};

}  // namespace

bool Reply::mentions(std::string_view lower_case_words) const {
  return contains(to_lower(errors), lower_case_words);
}

Failure Reply::failure(std::string message, std::string hint) const {
  const bool is_denied = mentions("permission denied");
  const bool is_down =
      !is_denied && (mentions("cannot connect to") || mentions("failed to connect to"));
  return fail(is_denied ? ErrorCode::kPermissionDenied : ErrorCode::kIo, std::move(message),
              errors.empty() ? fmt::format("exit status {}", status) : errors,
              is_down ? next_step(Action::kStartServer, "start the container engine")
                      : Advice(std::move(hint)));
}

Result<Client> Client::of(std::string program, const HandlerConfig& config) {
  const std::string text = types::setting(config, "timeout");
  const std::int64_t seconds =
      text.empty() ? kDefaultTimeout.count() : parse_integer(text).value_or(-1);
  if (seconds < 0) {
    return fail(ErrorCode::kInvalidArgument, quote(text) + " is no timeout", {},
                on_command_line("give --timeout a number of seconds, or 0 for none"));
  }
  return Client({std::move(program)}, std::min(std::chrono::seconds(seconds), kForEver));
}

Client Client::with(const Words& more) const {
  Client client = *this;
  client.words_.insert(client.words_.end(), more.begin(), more.end());
  return client;
}

Result<Reply> Client::run(const Words& more, const Context& context, const Streams& streams) const {
  TRY(context.check());
  auto child = ChildProcess::start(
      {.arguments = with(more).words_, .moves_bulk = streams.feed || streams.drain});
  if (!child) {
    advise(child.error(), Advice("install " + quote(program()) + ", or put it on the PATH"));
    return Failure(std::move(child.error()));
  }
  auto reply = Exchange(**child, timeout_.count() == 0 ? kForEver : timeout_, context).run(streams);
  if (!reply && reply.error().code == ErrorCode::kTimeout) {
    advise(reply.error(),
           "check the engine" + on_command_line("or raise the resource's --timeout"));
  }
  return reply;
}

Result<Reply> Shell::run(const Words& command, const Context& context,
                         const Streams& streams) const {
  if (std::ranges::all_of(command, is_utf8)) return exec_.run(command, context, streams);
  Words wrapped = {"sh", "-c", std::string(kUnescapeAndRun), "sh"};
  std::ranges::transform(command, std::back_inserter(wrapped), escaped);
  return exec_.run(wrapped, context, streams);
}

Result<Reply> Shell::run_script(std::string_view script, const Words& arguments,
                                const Context& context, const Streams& streams) const {
  Words command = {"sh", "-c", fmt::format("export LC_ALL=C{}", script), "sh"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run(command, context, streams);
}

std::vector<Words> in_batches(const Words& command, const Words& paths) {
  constexpr std::size_t kMaxBytes = std::size_t{256} << 10U;
  constexpr std::size_t kMaxEscapedWords = 100;  // Each costs a process.
  std::vector<Words> batches;
  std::size_t bytes = 0;
  bool plain = true;
  for (const std::string& path : paths) {
    if (batches.empty() || bytes > kMaxBytes || is_utf8(path) != plain ||
        (!plain && batches.back().size() > kMaxEscapedWords)) {
      batches.push_back(command);
      bytes = 0;
      plain = is_utf8(path);
    }
    batches.back().push_back(path);
    bytes += path.size() + sizeof(char*);
  }
  return batches;
}

}  // namespace agents::handlers::container
