#pragma once

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "base/os/file.hpp"

namespace agents::test {

// Stands on loopback in front of the plain MinIO, notes the requests, and lets a test answer them
// as a store in trouble would.
class Proxy {
 public:
  // Passes the request on, and returns MinIO's answer.
  using Forward = std::function<std::string()>;
  // Takes the request's line and headers, and returns all to send back before the connection is
  // closed. It is called for one request at a time.
  using Hook = std::function<std::string(const std::string& request, const Forward&)>;

  Proxy();
  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;
  ~Proxy();

  [[nodiscard]] const std::string& endpoint() const { return endpoint_; }
  void set_hook(Hook hook);
  // For a hook: sends a part of its answer at once.
  void send_early(std::string_view bytes) const;
  // The first lines of the requests since the last call.
  [[nodiscard]] std::vector<std::string> take_requests();

  [[nodiscard]] static std::string answer(int status, std::string_view body,
                                          std::string_view headers = {});
  [[nodiscard]] static std::string error(int status, std::string_view code,
                                         std::string_view headers = {});
  // The answer with that header replaced or added; or removed, if `value` is empty.
  [[nodiscard]] static std::string with_header(std::string reply, std::string_view name,
                                               std::string_view value);

 private:
  void serve(const File& client);

  File listener_;
  std::string endpoint_;
  std::mutex mutex_;
  Hook hook_;
  const File* client_ = nullptr;  // While the hook runs.
  std::vector<std::string> requests_;
  std::jthread acceptor_;
};

}  // namespace agents::test
