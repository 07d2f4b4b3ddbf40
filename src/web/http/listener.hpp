#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stop_token>
#include <string>

// HTTP on the loopback address. It is a module of its own, which uses nothing of the program.
namespace agents::web {

struct Request {
  std::string method;
  std::string target;  // The path and the query, as they were sent. A body is never read.
  std::string host;
  std::optional<std::string> origin;
};

struct Response {
  int status = 200;
  std::string type = "text/html; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
};

class Listener {
 public:
  using Handler = std::function<Response(const Request&)>;

  virtual ~Listener() = default;

  // Takes that port of 127.0.0.1, or any for 0, and gives its number. Else nothing, with errno set.
  [[nodiscard]] virtual std::optional<int> bind(int port) = 0;
  // Calls `handler` on several threads until a stop is requested. False if it ended otherwise.
  [[nodiscard]] virtual bool serve(const Handler& handler, const std::stop_token& stop) = 0;
};

// The module's one function. The caller owns the result.
extern "C" Listener* agents_new_listener();

}  // namespace agents::web
