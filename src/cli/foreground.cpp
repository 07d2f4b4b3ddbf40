#include "cli/foreground.hpp"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <tuple>

#include "base/errors.hpp"
#include "base/os/exec_arguments.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"

namespace agents::cli {
namespace {

constexpr std::array kForwarded = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

// The program's process id or, until there is one, minus a signal that is waiting for it.
std::atomic<pid_t> recipient;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

const rlimit& inherited_file_limit() {
  static const rlimit kLimit = [] {
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    return files;
  }();
  return kLimit;
}

void forward(int signal, siginfo_t* info, void* /*context*/) {
  pid_t child = recipient;
  if (child <= 0 && recipient.compare_exchange_strong(child, -signal)) return;
  // The terminal has sent Ctrl-C to the program as well.
  const bool typed = info->si_code == SI_KERNEL && signal != SIGHUP;
  if (child > 0 && !typed) ::kill(child, signal);
}

// Forwards signals for as long as it lives.
class Forwarding {
 public:
  Forwarding() {
    struct sigaction action{};
    action.sa_sigaction = forward;
    action.sa_flags = SA_SIGINFO;  // ThreadSanitizer delays a handler while a call restarts.
    for (std::size_t i = 0; i < kForwarded.size(); ++i) {
      ::sigaction(kForwarded.at(i), nullptr, &earlier_.at(i));
      if (earlier_.at(i).sa_handler != SIG_IGN) ::sigaction(kForwarded.at(i), &action, nullptr);
    }
  }
  Forwarding(const Forwarding&) = delete;
  Forwarding& operator=(const Forwarding&) = delete;
  ~Forwarding() {
    for (std::size_t i = 0; i < kForwarded.size(); ++i) {
      ::sigaction(kForwarded.at(i), &earlier_.at(i), nullptr);
    }
    recipient = 0;
  }

 private:
  std::array<struct sigaction, kForwarded.size()> earlier_{};
};

// Runs in the new process. If the program cannot be started, writes errno to `report`.
[[noreturn]] void become(const std::vector<char*>& arguments, bool quiet_output, int report) {
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  std::ignore = std::signal(SIGXFSZ, SIG_DFL);
  ::setrlimit(RLIMIT_NOFILE, &inherited_file_limit());
  if (quiet_output) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ::execvp(arguments[0], arguments.data());
  const int error = errno;
  std::ignore = ::write(report, &error, sizeof error);
  ::_exit(1);
}

// Not posix_spawn(), which can set no limit and runs no script that lacks a #! line.
Result<pid_t> start(std::vector<std::string>& words, bool quiet_output) {
  const std::vector<char*> arguments = pointers_to(words);
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return cannot("run", words[0]);
  const File report(ends[0], "a pipe");
  const pid_t child = ::fork();
  if (child == 0) become(arguments, quiet_output, ends[1]);
  int error = errno;
  ::close(ends[1]);
  if (child > 0 && TEMP_FAILURE_RETRY(::read(report.descriptor(), &error, sizeof error)) <= 0) {
    return child;
  }
  if (child > 0) TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  return os_failure(error, "cannot run " + quote(words[0]));
}

Result<Ending> run_in_foreground(std::vector<std::string> words, bool quiet_output) {
  siginfo_t end{};
  {
    const Forwarding forwarding;
    const pid_t child = TRY(start(words, quiet_output));
    if (const pid_t waiting = recipient.exchange(child); waiting < 0) ::kill(child, -waiting);
    // It is reaped only afterwards, so until then its id cannot be another's.
    while (::waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOWAIT) != 0) {
      if (errno != EINTR) return cannot("wait for", words[0]);
    }
  }
  ::waitpid(end.si_pid, nullptr, 0);
  if (end.si_code == CLD_EXITED) return Ending{.status = end.si_status};
  return Ending{.status = 128 + end.si_status, .signal = end.si_status};
}

}  // namespace

Ending execute(Console& console, const std::vector<std::string>& words) {
  constexpr int kCannotExecute = 126;
  constexpr int kNotFound = 127;
  console.flush();
  const auto ending = run_in_foreground(words, console.json());
  if (ending) return *ending;
  console.complain(ending.error());
  return {.status = ending.error().code == ErrorCode::kNotFound ? kNotFound : kCannotExecute};
}

void raise_file_limit() {
  const rlim_t most = inherited_file_limit().rlim_max;
  const rlimit files{most, most};
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace agents::cli
