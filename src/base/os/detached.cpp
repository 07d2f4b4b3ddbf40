#include "base/os/detached.hpp"

#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "base/errors.hpp"
#include "base/os/exec_arguments.hpp"

namespace agents {
namespace {

// Nothing may be allocated here. The lock is held for as long as it is the standard input.
[[noreturn]] void become_detached(int lock, int nowhere, char* const* arguments,
                                  char* const* environment) {
  ::setsid();
  if (const pid_t grandchild = ::fork(); grandchild != 0) ::_exit(grandchild < 0 ? 1 : 0);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  if (::dup2(lock, STDIN_FILENO) >= 0 && ::dup2(nowhere, STDOUT_FILENO) >= 0 &&
      ::dup2(nowhere, STDERR_FILENO) >= 0 && ::chdir("/") == 0) {
    ::close_range(STDERR_FILENO + 1, UINT_MAX, 0);
    ::execve("/proc/self/exe", arguments, environment);  // Also after an upgrade has replaced it.
  }
  ::_exit(1);
}

}  // namespace

Result<void> start_detached(std::vector<std::string> arguments,
                            const std::map<std::string, std::string>& environment,
                            const fs::path& lock) {
  const File claim = TRY(File::open(lock, O_RDWR | O_CREAT));
  if (::flock(claim.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? Result<void>() : cannot("lock", lock.native());
  }
  const File nowhere = TRY(File::open("/dev/null", O_WRONLY));
  std::vector<std::string> variables = environment_with(environment);
  const std::vector<char*> argument_list = pointers_to(arguments);
  const std::vector<char*> variable_list = pointers_to(variables);
  const pid_t child = ::fork();
  if (child == 0) {
    become_detached(claim.descriptor(), nowhere.descriptor(), argument_list.data(),
                    variable_list.data());
  }
  int status = 0;
  if (child > 0) TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  if (child > 0 && status == 0) return {};
  return fail(ErrorCode::kIo, "cannot start a process in the background");
}

}  // namespace agents
