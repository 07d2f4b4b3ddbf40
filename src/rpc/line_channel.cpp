#include "rpc/line_channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::rpc {
namespace {

constexpr std::size_t kBufferSize = std::size_t{64} << 10U;

// Either end may have been handed over in non-blocking mode.
bool should_retry() {
  return errno == EINTR || errno == EAGAIN;
}

Result<File> take_over(int descriptor, int replacement, const std::string& name) {
  File taken(::fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), name);
  if (taken.descriptor() < 0 || ::dup2(replacement, descriptor) < 0) return cannot("use", name);
  return taken;
}

}  // namespace

Result<std::optional<LineChannel::Line>> LineChannel::receive(const std::stop_token& stop) {
  Line line;
  const auto is_blank = [&] { return !line.too_long && trim(line.text).empty(); };
  while (consumed_ < buffer_.size() || TRY(refill(stop))) {
    const std::string_view rest = std::string_view(buffer_).substr(consumed_);
    const std::string_view piece = rest.substr(0, rest.find('\n'));
    if (line.text.size() + piece.size() > kMaxLineBytes) line = {.too_long = true};
    if (!line.too_long) line.text += piece;
    consumed_ += piece.size() + 1;
    if (piece.size() == rest.size()) continue;
    if (!is_blank()) break;
    line.text.clear();
  }
  if (stop.stop_requested() || is_blank()) return std::nullopt;
  return line;
}

Result<bool> LineChannel::refill(const std::stop_token& stop) {
  if (std::exchange(watched_stop_, stop) != stop || !alarm_) alarm_.emplace(stop);
  if (alarm_->descriptor() < 0) return cannot("wait for", input_.name());
  std::array<pollfd, 2> watched = {
      {{input_.descriptor(), POLLIN, 0}, {alarm_->descriptor(), POLLIN, 0}}};
  while (!ended_) {
    if (TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1)) < 0) {
      return cannot("wait for", input_.name());
    }
    if (watched[1].revents != 0) break;
    buffer_.resize(kBufferSize);
    const ssize_t size = ::read(input_.descriptor(), buffer_.data(), buffer_.size());
    buffer_.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
    consumed_ = 0;
    if (size > 0) return true;
    ended_ = size == 0 || errno == ECONNRESET;
    if (!ended_ && !should_retry()) return cannot("read", input_.name());
  }
  return false;
}

Result<void> LineChannel::send(std::string message) {
  message += '\n';
  const std::scoped_lock lock(sending_);
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t size = ::write(output_.descriptor(), rest.data(), rest.size());
    if (size >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(size));
      continue;
    }
    if (!should_retry()) return cannot("write to", output_.name());
    pollfd writable{output_.descriptor(), POLLOUT, 0};
    ::poll(&writable, 1, -1);
  }
  return {};
}

bool LineChannel::await_hangup(const std::stop_token& stop) const {
  const Alarm alarm(stop);
  if (alarm.descriptor() < 0) return false;
  // A pipe or a socket reports this unasked, and a file never does.
  std::array<pollfd, 2> watched = {{{output_.descriptor(), 0, 0}, {alarm.descriptor(), POLLIN, 0}}};
  return TEMP_FAILURE_RETRY(::poll(watched.data(), watched.size(), -1)) > 0 &&
         watched[0].revents != 0;
}

Result<StandardStreams> take_standard_streams() {
  const File nothing = TRY(File::open("/dev/null", O_RDONLY));
  File input = TRY(take_over(STDIN_FILENO, nothing.descriptor(), "standard input"));
  File output = TRY(take_over(STDOUT_FILENO, STDERR_FILENO, "standard output"));
  return StandardStreams{std::move(input), std::move(output)};
}

}  // namespace agents::rpc
