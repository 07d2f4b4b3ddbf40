#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "agents/handler.hpp"

namespace agents::handlers::container {

using Words = std::vector<std::string>;

// What goes into a program and what becomes of its output. At most one is given.
struct Streams {
  std::function<Result<void>(const ByteSink& input)> feed;
  std::function<Result<void>(const ByteSource& output)> drain;
};

struct Reply {
  int status = 0;
  std::string out;     // Empty if there were streams.
  std::string errors;  // The last lines.

  [[nodiscard]] bool mentions(std::string_view lower_case_words) const;
  // A failure with the program's own words as its cause.
  [[nodiscard]] Failure failure(std::string message, std::string hint = {}) const;
};

// A command-line client, with the first of its arguments. No shell is involved.
class Client {
 public:
  // It may stay silent for as long as the field `timeout` says.
  static Result<Client> of(std::string program, const HandlerConfig& config);

  [[nodiscard]] const std::string& program() const { return words_.front(); }
  [[nodiscard]] Client with(const Words& more) const;
  // For work that is silent for long, on an engine that has just answered.
  [[nodiscard]] Client patient() const { return {words_, timeout_ * 30}; }

  // Fails if it cannot be run to its end; a status other than 0 is no failure.
  Result<Reply> run(const Words& more, const Context& context, const Streams& streams = {}) const;

 private:
  Client(Words words, std::chrono::seconds timeout) : words_(std::move(words)), timeout_(timeout) {}

  Words words_;
  std::chrono::seconds timeout_;  // 0 for none.
};

// Runs commands inside a container.
class Shell {
 public:
  // `exec` is a client with all arguments but the command.
  explicit Shell(Client exec) : exec_(std::move(exec)) {}

  // The arguments arrive byte for byte, though engines pass on only UTF-8.
  Result<Reply> run(const Words& command, const Context& context,
                    const Streams& streams = {}) const;
  // `script` is fixed text for `sh`; whatever varies is among the arguments.
  Result<Reply> run_script(std::string_view script, const Words& arguments, const Context& context,
                           const Streams& streams = {}) const;

 private:
  Client exec_;
};

// `command` followed by the paths, in order, as several commands if one would be too long.
[[nodiscard]] std::vector<Words> in_batches(const Words& command, const Words& paths);

}  // namespace agents::handlers::container
