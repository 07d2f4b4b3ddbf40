#include "base/os/child_process.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <future>
#include <tuple>

#include "base/errors.hpp"
#include "base/os/exec_arguments.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

using Deadline = ChildProcess::Deadline;

constexpr std::size_t kPipeBytes = std::size_t{64} << 10U;
constexpr int kBulkPipeBytes = 1 << 20;  // The most that Linux allows by default.
constexpr std::size_t kMaxErrorBytes = std::size_t{8} << 10U;
constexpr std::size_t kMaxUnreadBytes = std::size_t{64} << 20U;

struct Pipe {
  File reader;
  File writer;
};

// Its descriptors are never those of the standard streams, even if these are closed.
Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return cannot("create", "a pipe");
  Pipe pipe{File(ends[0], "a pipe"), File(ends[1], "a pipe")};
  for (File* end : {&pipe.reader, &pipe.writer}) {
    if (end->descriptor() > STDERR_FILENO) continue;
    *end = File(::fcntl(end->descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "a pipe");
    if (end->descriptor() < 0) return cannot("create", "a pipe");
  }
  return pipe;
}

File without_blocking(File file) {
  ::fcntl(file.descriptor(), F_SETFL, O_NONBLOCK);
  return file;
}

// All that is needed between fork() and exec(), where nothing may be allocated.
struct Launch {
  std::vector<char*> arguments;
  std::vector<char*> environment;
  std::array<int, 3> streams;
  int folder;
  int report;  // Takes errno if the program cannot be run.
  pid_t parent;
};

[[noreturn]] void become_program(const Launch& launch) {
  ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != launch.parent) ::_exit(1);
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::ignore = std::signal(signal, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (launch.folder < 0 || ::fchdir(launch.folder) == 0) {
    for (int target = 0; const int stream : launch.streams) ::dup2(stream, target++);
    ::close_range(STDERR_FILENO + 1, UINT_MAX, CLOSE_RANGE_CLOEXEC);
    ::execvpe(launch.arguments[0], launch.arguments.data(), launch.environment.data());
  }
  const int error = errno;
  std::ignore = ::write(launch.report, &error, sizeof error);
  ::_exit(1);
}

int milliseconds_until(Deadline deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - ChildProcess::Clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

// Whether await() would fail at once.
bool is_over(Deadline deadline, const std::stop_token& stop) {
  return stop.stop_requested() || milliseconds_until(deadline) == 0;
}

// Waits until one of the events has happened.
Result<void> await(std::vector<pollfd> events, Deadline deadline, const std::stop_token& stop,
                   const std::string& program) {
  const File alarm(::eventfd(0, EFD_CLOEXEC), "an event");
  if (alarm.descriptor() < 0) return cannot("wait for", program);
  const std::stop_callback wake(stop, [&alarm] { ::eventfd_write(alarm.descriptor(), 1); });
  events.push_back({alarm.descriptor(), POLLIN, 0});
  while (true) {
    const int patience = milliseconds_until(deadline);
    const int ready = ::poll(events.data(), events.size(), patience);
    if (stop.stop_requested()) return fail(ErrorCode::kCancelled, "cancelled");
    if (patience == 0) return fail(ErrorCode::kTimeout, quote(program) + " did not answer in time");
    if (ready > 0) return {};
    if (ready < 0 && errno != EINTR) return cannot("wait for", program);
  }
}

pollfd readable(const File& file) {
  return {file.descriptor(), POLLIN, 0};
}

}  // namespace

Result<std::unique_ptr<ChildProcess>> ChildProcess::start(Options options) {
  if (options.arguments.empty()) return fail(ErrorCode::kInvalidArgument, "no program to run");
  std::unique_ptr<ChildProcess> child(new ChildProcess(options.arguments[0]));
  TRY(child->launch(options));
  return child;
}

Result<void> ChildProcess::launch(Options& options) {
  const File folder =
      options.folder.empty() ? File() : TRY(File::open(options.folder, O_PATH | O_DIRECTORY));
  Pipe input = TRY(make_pipe());
  Pipe output = TRY(make_pipe());
  Pipe errors = TRY(make_pipe());
  Pipe report = TRY(make_pipe());
  if (options.moves_bulk) {
    for (const Pipe* pipe : {&input, &output}) {
      ::fcntl(pipe->reader.descriptor(), F_SETPIPE_SZ, kBulkPipeBytes);
    }
  }
  std::vector<std::string> environment = environment_with(options.environment);
  const Launch plan{
      .arguments = pointers_to(options.arguments),
      .environment = pointers_to(environment),
      .streams = {input.reader.descriptor(), output.writer.descriptor(),
                  errors.writer.descriptor()},
      .folder = folder.descriptor(),
      .report = report.writer.descriptor(),
      .parent = ::getpid(),
  };

  // The kernel kills the child when the thread that forked it ends. So that is one which stays.
  std::promise<int> forked;
  std::future<int> outcome = forked.get_future();
  keeper_ = std::thread([this, &plan, forked = std::move(forked),
                         stream = without_blocking(std::move(errors.reader))]() mutable {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, nullptr);
    id_ = ::fork();
    if (id_ == 0) become_program(plan);
    const int exit = id_ < 0 ? -1 : static_cast<int>(::syscall(SYS_pidfd_open, id_, 0));
    const int error = exit < 0 ? errno : 0;
    exit_ = File(exit, name_);
    forked.set_value(error);
    if (error == 0) collect_errors(stream);
  });
  int error = outcome.get();
  report.writer = File();
  if (error == 0) TEMP_FAILURE_RETRY(::read(report.reader.descriptor(), &error, sizeof error));
  if (error != 0) return os_failure(error, "cannot run " + quote(name_));

  input_ = without_blocking(std::move(input.writer));
  input_reader_ = std::move(input.reader);
  output_ = without_blocking(std::move(output.reader));
  return {};
}

ChildProcess::~ChildProcess() {
  finish({});
}

void ChildProcess::collect_errors(const File& errors) {
  std::array<pollfd, 2> events = {readable(errors), readable(exit_)};
  std::string bytes(kPipeBytes, '\0');
  while (events[1].revents == 0) {
    ::poll(events.data(), events.size(), -1);
    const ssize_t size = ::read(errors.descriptor(), bytes.data(), bytes.size());
    if (size == 0) events[0].fd = -1;
    if (size <= 0) continue;
    const std::scoped_lock lock(errors_mutex_);
    errors_.append(bytes, 0, static_cast<std::size_t>(size));
    if (errors_.size() > kMaxErrorBytes) errors_.erase(0, errors_.size() - kMaxErrorBytes);
  }
}

std::size_t ChildProcess::take_output(std::span<char> buffer) {
  if (output_.descriptor() < 0) return 0;
  const ssize_t size = ::read(output_.descriptor(), buffer.data(), buffer.size());
  if (size == 0) output_ = File();
  return static_cast<std::size_t>(std::max<ssize_t>(size, 0));
}

void ChildProcess::take_output(std::string& buffer) {
  std::array<char, kPipeBytes> bytes;  // NOLINT(*-member-init): filled by the call.
  buffer.append(bytes.data(), take_output(std::span(bytes)));
}

Result<void> ChildProcess::write(std::string_view bytes, Deadline deadline,
                                 const std::stop_token& stop) {
  for (bool is_full = false; !bytes.empty(); is_full = true) {
    if (!is_running()) return fail(ErrorCode::kIo, quote(name_) + " has ended");
    if (is_full || is_over(deadline, stop)) {
      const bool has_room = unread_.size() < kMaxUnreadBytes;
      std::vector<pollfd> events = {{input_.descriptor(), POLLOUT, 0}, readable(exit_)};
      if (has_room) events.push_back(readable(output_));
      TRY(await(std::move(events), deadline, stop, name_));
      if (has_room) take_output(unread_);
    }
    const ssize_t size = ::write(input_.descriptor(), bytes.data(), bytes.size());
    if (size < 0 && errno != EAGAIN && errno != EINTR) return cannot("write to", name_);
    if (size > 0) bytes.remove_prefix(static_cast<std::size_t>(size));
  }
  return {};
}

Result<bool> ChildProcess::read(std::string& buffer, Deadline deadline,
                                const std::stop_token& stop) {
  if (!unread_.empty()) {
    buffer += std::exchange(unread_, {});
    return true;
  }
  std::array<char, kPipeBytes> bytes;  // NOLINT(*-member-init): filled by the call.
  const std::size_t size = TRY(read(std::span(bytes), deadline, stop));
  buffer.append(bytes.data(), size);
  return size > 0;
}

Result<std::size_t> ChildProcess::read(std::span<char> buffer, Deadline deadline,
                                       const std::stop_token& stop) {
  std::size_t size = unread_.copy(buffer.data(), buffer.size());
  unread_.erase(0, size);
  if (size == 0 && !is_over(deadline, stop)) size = take_output(buffer);
  while (size == 0 && output_.descriptor() >= 0) {
    TRY(await({readable(output_), readable(exit_)}, deadline, stop, name_));
    // A program that it started may hold the pipe open after it has ended.
    const bool had_ended = !is_running();
    size = take_output(buffer);
    if (had_ended) break;
  }
  return size;
}

int ChildProcess::finish(std::chrono::milliseconds grace) {
  if (status_) return *status_;
  input_ = File();
  const Deadline deadline = Clock::now() + grace;
  while (is_running() && await({readable(output_), readable(exit_)}, deadline, {}, name_)) {
    std::string dropped;
    take_output(dropped);
  }
  int status = 0;
  if (id_ > 0) {
    // It is reaped only afterwards, so until then its id cannot be another's.
    ::kill(-id_, SIGKILL);
    ::kill(id_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0));
  }
  if (keeper_.joinable()) keeper_.join();
  status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return *status_;
}

bool ChildProcess::is_running() const {
  pollfd ended = readable(exit_);
  return ended.fd >= 0 && TEMP_FAILURE_RETRY(::poll(&ended, 1, 0)) == 0;
}

std::string ChildProcess::stderr_tail(std::size_t lines) const {
  const std::scoped_lock lock(errors_mutex_);
  const std::vector<std::string_view> all = split(trim(errors_), '\n');
  const auto first = all.end() - static_cast<std::ptrdiff_t>(std::min(lines, all.size()));
  return join({first, all.end()}, "\n");
}

}  // namespace agents
