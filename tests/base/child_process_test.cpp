#include "base/os/child_process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "support/matchers.hpp"

namespace agents::test {
namespace {

using namespace std::chrono_literals;
constexpr auto kNever = ChildProcess::kNever;

std::unique_ptr<ChildProcess> shell(const std::string& script) {
  return must(ChildProcess::start({.arguments = {"sh", "-c", script}}));
}

std::string read_all(ChildProcess& child) {
  std::string output;
  while (must(child.read(output, kNever, {}))) {
  }
  return output;
}

std::string read_line(ChildProcess& child) {
  std::string output;
  while (!output.ends_with('\n') && must(child.read(output, kNever, {}))) {
  }
  return output;
}

// Whether the process has ended, or does within a minute. Reaping it is its parent's business.
bool ends(int process) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    std::string status;
    std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), status);
    if (status.empty() || status.find(") Z ") != std::string::npos) return true;
    std::this_thread::sleep_for(10ms);
  }
  return false;
}

TEST(ChildProcess, TakesArgumentsAFolderAndAnEnvironment) {
  const auto child = must(ChildProcess::start({
      .arguments = {"sh", "-c", R"(echo "$1 $PWD $COLOUR")", "sh", "$HOME; *"},
      .folder = "/usr",
      .environment = {{"COLOUR", "red"}},
  }));
  EXPECT_EQ(read_all(*child), "$HOME; * /usr red\n");
  EXPECT_EQ(child->finish(1min), 0);
}

TEST(ChildProcess, NamesWhatIsMissing) {
  EXPECT_THAT(ChildProcess::start({.arguments = {"no-such-program"}}),
              fails_with(kNotFound, "no-such-program"));
  EXPECT_THAT(ChildProcess::start({.arguments = {"true"}, .folder = "/no/such/folder"}),
              fails_with(kNotFound, "/no/such/folder"));
}

TEST(ChildProcess, WritesMoreThanThePipesHold) {
  const auto child = shell("cat");
  const std::string sent = std::string(1'000'000, 'x') + "\n";
  must(child->write(sent, kNever, {}));
  EXPECT_TRUE(read_line(*child) == sent);
  EXPECT_EQ(child->finish(1min), 0);
}

TEST(ChildProcess, GivesUpAtADeadlineOrAStop) {
  const auto child = shell("exec sleep 1000");
  const auto soon = [] { return ChildProcess::Clock::now() + 20ms; };
  std::string output;
  EXPECT_THAT(child->read(output, soon(), {}), fails_with(kTimeout));
  EXPECT_THAT(child->write(std::string(2'000'000, 'x'), soon(), {}), fails_with(kTimeout));
  std::stop_source source;
  const std::jthread stopper([&source] { source.request_stop(); });
  EXPECT_THAT(child->read(output, kNever, source.get_token()), fails_with(kCancelled));
  EXPECT_EQ(child->finish(1ms), 128 + SIGKILL);
}

TEST(ChildProcess, KeepsTheLastErrorLinesOfOneThatEnded) {
  const auto child = shell("seq 100000 >&2; exit 3");
  EXPECT_THAT(child->write(std::string(2'000'000, 'x'), kNever, {}), fails_with(kIo, "ended"));
  EXPECT_EQ(child->finish(1min), 3);
  EXPECT_EQ(child->stderr_tail(2), "99999\n100000");
}

TEST(ChildProcess, LeavesNeitherAZombieNorWhatItStarted) {
  auto child = shell("sleep 1000 & echo $!");
  const int sleeper = std::stoi(read_all(*child));
  const pid_t id = child->id();
  child.reset();
  EXPECT_EQ(::waitpid(id, nullptr, WNOHANG), -1);
  EXPECT_TRUE(ends(sleeper));
}

TEST(ChildProcess, OutlivesTheThreadThatStartedIt) {
  std::unique_ptr<ChildProcess> child;
  std::thread([&child] { child = shell("cat"); }).join();
  must(child->write("alive\n", kNever, {}));
  EXPECT_EQ(read_line(*child), "alive\n");
}

TEST(ChildProcess, DiesWithThisProcess) {
  std::array<int, 2> pipe{};
  ASSERT_EQ(::pipe2(pipe.data(), O_CLOEXEC), 0);
  const File reader(pipe[0], "a pipe");
  const File writer(pipe[1], "a pipe");
  const pid_t parent = ::fork();
  if (parent == 0) {
    const auto child = shell("exec sleep 1000");
    must(writer.write(std::to_string(child->id())));
    ::kill(::getpid(), SIGKILL);
  }
  std::string id(16, '\0');
  id.resize(must(reader.read(id)));
  ::waitpid(parent, nullptr, 0);
  EXPECT_TRUE(ends(std::stoi(id)));
}

}  // namespace
}  // namespace agents::test
