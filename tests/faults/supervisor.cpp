// Built on seccomp's notifications. strace counts calls for each thread and name apart, and cannot
// wait for a test to look around.

#include "faults/supervisor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include "base/os/file.hpp"
#include "base/text.hpp"

namespace agents::test {
namespace {

using Kind = Step::Kind;

const std::map<int, Kind>& watched_calls() {
  static const std::map<int, Kind> kCalls = {
      {SYS_fsync, Kind::kSync},      {SYS_fdatasync, Kind::kSync},   {SYS_syncfs, Kind::kSyncAll},
      {SYS_mkdirat, Kind::kCreate},  {SYS_linkat, Kind::kCreate},    {SYS_symlinkat, Kind::kCreate},
      {SYS_renameat, Kind::kRename}, {SYS_renameat2, Kind::kRename}, {SYS_unlinkat, Kind::kRemove},
      {SYS_write, Kind::kWrite},     {SYS_pwrite64, Kind::kWrite},   {SYS_ftruncate, Kind::kWrite},
      {SYS_fallocate, Kind::kWrite}, {SYS_sendto, Kind::kSend},
#ifdef SYS_rename  // Newer architectures have only the forms above.
      {SYS_mkdir, Kind::kCreate},    {SYS_rename, Kind::kRename},    {SYS_unlink, Kind::kRemove},
      {SYS_rmdir, Kind::kRemove},
#endif
  };
  return kCalls;
}

File owned(long descriptor, const char* what) {
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), what);
  return {static_cast<int>(descriptor), what};
}

// Binds the calling thread and its later children. Gives a descriptor, or -1.
long install_filter() {
  std::vector<sock_filter> code = {{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const auto& [number, kind] : watched_calls()) {
    code.push_back({BPF_JMP | BPF_JEQ, 0, 1, static_cast<std::uint32_t>(number)});
    code.push_back({BPF_RET, 0, 0, SECCOMP_RET_USER_NOTIF});
  }
  code.push_back({BPF_RET, 0, 0, SECCOMP_RET_ALLOW});
  const sock_fprog program{static_cast<std::uint16_t>(code.size()), code.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  // Without the second flag, which needs Linux 5.19, a signal would fail the waiting call.
  constexpr auto kFlags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, kFlags, &program);
}

struct Launch {
  std::string script;
  long calls = -1;
  pid_t process = 0;
  int error = 0;
};

void* spawn_filtered(void* argument) {
  Launch& launch = *static_cast<Launch*>(argument);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> words = {shell.data(), flag.data(), launch.script.data(), nullptr};
  posix_spawnattr_t own_group{};
  ::posix_spawnattr_setflags(&own_group, POSIX_SPAWN_SETPGROUP);
  launch.calls = install_filter();
  launch.error = launch.calls < 0 ? errno
                                  : ::posix_spawn(&launch.process, words[0], {}, &own_group,
                                                  words.data(), environ);
  return nullptr;
}

struct Child {
  pid_t process = 0;
  File calls;
};

// From a thread that ends at once, so that the filter stays with the child alone. Nobody answers
// that thread's calls, so it is a bare one: UBSan checks std::thread's virtual calls with a write.
Child start(std::string script) {
  Launch launch{std::move(script)};
  pthread_t thread{};
  int error = ::pthread_create(&thread, nullptr, spawn_filtered, &launch);
  if (error == 0) error = ::pthread_join(thread, nullptr);
  if (error == 0) error = launch.error;
  if (error != 0) throw std::system_error(error, std::generic_category(), "spawn under seccomp");
  return {launch.process, owned(launch.calls, "seccomp")};
}

bool orders_a_change(const seccomp_notif& call) {
  std::string message(std::min<std::size_t>(call.data.args[2], 200), '\0');
  if (const auto memory = File::open(fmt::format("/proc/{}/mem", call.pid), O_RDONLY)) {
    std::ignore = memory->read_at(call.data.args[1], message);
  }
  const auto has = [&](std::string_view word) { return message.find(word) != std::string::npos; };
  return !has("SHOW ") &&
         std::ranges::any_of(std::array{"ALTER ", "COMMIT", "CREATE ", "DELETE ", "DROP ",
                                        "INSERT ", "RENAME ", "TRUNCATE ", "UPDATE ", "setval"},
                             has);
}

// Nothing for the calls of other programs, and for writes to pipes and to the standard streams.
std::optional<Step> step_of(const seccomp_notif& call, pid_t process) {
  std::error_code gone;
  if (!fs::exists(fmt::format("/proc/{}/task/{}", process, call.pid), gone)) return std::nullopt;
  const auto descriptor = static_cast<int>(call.data.args[0]);
  Step step{watched_calls().at(call.data.nr), process,
            fmt::format("/proc/{}/fd/{}", call.pid, descriptor)};
  if (step.kind == Kind::kSend && orders_a_change(call)) step.kind = Kind::kOrder;
  const bool is_output = step.kind == Kind::kWrite &&
                         (descriptor <= STDERR_FILENO || !fs::is_regular_file(step.file, gone));
  return is_output ? std::nullopt : std::optional(step);
}

void answer_one(const Child& child, const Intervention& intervene) {
  seccomp_notif call{};
  if (::ioctl(child.calls.descriptor(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) return;
  const std::optional<Step> step = step_of(call, child.process);
  seccomp_notif_resp answer{.id = call.id, .error = step ? -intervene(*step) : 0};
  if (answer.error == 0) answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  ::ioctl(child.calls.descriptor(), SECCOMP_IOCTL_NOTIF_SEND, &answer);  // It may have died.
}

File alarm_after(std::optional<std::chrono::microseconds> delay) {
  File alarm = owned(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), "timerfd");
  if (!delay) return alarm;
  const auto [seconds, rest] = std::ldiv(delay->count() + 1, 1'000'000);
  const itimerspec when{.it_value = {seconds, rest * 1000}};
  if (::timerfd_settime(alarm.descriptor(), 0, &when, nullptr) != 0) {
    throw std::system_error(errno, std::generic_category(), "timerfd_settime");
  }
  return alarm;
}

}  // namespace

Finished supervise(const World& world, const std::string& command, const Intervention& intervene,
                   std::optional<std::chrono::microseconds> kill_after) {
  const Child child = start(fmt::format(
      "cd {} && PATH={}:\"$PATH\" AGENTS_HOME={} exec {} </dev/null >../stdout 2>../stderr",
      shell_word(world.path().native()), shell_word(bin_folder()),
      shell_word(world.options.home.native()), command));
  const File ended = owned(::syscall(SYS_pidfd_open, child.process, 0), "pidfd");
  const File alarm = alarm_after(kill_after);
  std::array<pollfd, 3> events = {{{ended.descriptor(), POLLIN},
                                   {alarm.descriptor(), POLLIN},
                                   {child.calls.descriptor(), POLLIN}}};
  auto& [end, time_is_up, call] = events;
  while (end.revents == 0) {
    if (::poll(events.data(), events.size(), -1) < 0) continue;
    if (time_is_up.revents != 0) ::kill(child.process, SIGKILL);
    if (call.revents == POLLIN) answer_one(child, intervene);
  }
  ::kill(-child.process, SIGKILL);  // Nobody would answer the calls of its orphans.
  int status = 0;
  ::waitpid(child.process, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), world.get("../stdout"),
          world.get("../stderr")};
}

}  // namespace agents::test
