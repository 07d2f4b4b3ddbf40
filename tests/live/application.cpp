#include "live/application.hpp"

#include "support/matchers.hpp"

namespace agents::test {

Application::Application(ChildProcess::Options options)
    : process_(must(ChildProcess::start(std::move(options)))) {}

std::string Application::read_line() {
  while (unread_.find('\n') == std::string::npos) {
    if (must(process_->read(unread_, ChildProcess::kNever, {}))) continue;
    process_->finish({});
    throw std::runtime_error("the application has ended:\n" + process_->stderr_tail());
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

std::string Application::ask(const std::string& line) {
  std::ignore = process_->write(line + "\n", ChildProcess::kNever, {});  // Reading tells why not.
  return read_line();
}

}  // namespace agents::test
