#include "base/os/subprocess.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stop_token>

#include "base/errors.hpp"
#include "base/os/exec_arguments.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

using Streams = std::array<File, 3>;

// Unlike a pipe, it never fills up while nobody reads.
Result<File> memory_file() {
  const int descriptor = ::memfd_create("stream", MFD_CLOEXEC);
  if (descriptor < 0) return cannot("create", "a file in memory");
  return File(descriptor, "a program's stream");
}

Result<std::string> contents(const File& file) {
  std::string bytes(static_cast<std::size_t>(TRY(file.status()).st_size), '\0');
  bytes.resize(TRY(file.read_at(0, bytes)));
  return bytes;
}

Result<pid_t> spawn(Program& program, const Streams& streams) {
  std::vector<std::string> environment = environment_with(program.environment);
  const std::vector<char*> arguments = pointers_to(program.arguments);
  const std::vector<char*> variables = pointers_to(environment);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (int target = 0; const File& stream : streams) {
    ::posix_spawn_file_actions_adddup2(&actions, stream.descriptor(), target++);
  }
  pid_t child = 0;
  const int error =
      ::posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return os_failure(error, "cannot run " + quote(program.arguments[0]));
  return child;
}

Result<int> wait_for(pid_t child, const Context& context) {
  siginfo_t end{};
  {
    // The child is reaped only afterwards, so until then its id cannot be another's.
    const std::stop_callback on_stop(context.stop_token(), [child] { ::kill(child, SIGKILL); });
    while (::waitid(P_PID, static_cast<id_t>(child), &end, WEXITED | WNOWAIT) != 0) {
      if (errno != EINTR) return cannot("wait for", "a program");
    }
  }
  ::waitpid(child, nullptr, 0);
  TRY(context.check());
  return end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status;
}

}  // namespace

Result<ProgramResult> run_program(Program program, const Context& context) {
  Streams streams;
  for (File& stream : streams) stream = TRY(memory_file());
  TRY(streams[0].write(program.input));
  ::lseek(streams[0].descriptor(), 0, SEEK_SET);
  ProgramResult result{.status = TRY(wait_for(TRY(spawn(program, streams)), context))};
  result.out = TRY(contents(streams[1]));
  result.err = TRY(contents(streams[2]));
  return result;
}

}  // namespace agents
