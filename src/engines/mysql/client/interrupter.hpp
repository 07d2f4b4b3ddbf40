#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>

#include "base/os/file.hpp"
#include "engines/mysql/client/handle.hpp"

namespace agents::engines::mysql {

// Ends a connection's running statement from a second connection. Any thread may call.
class Interrupter {
 public:
  // The address must outlive it.
  explicit Interrupter(const Address& address) : address_(address) {}

  void aim_at(st_mysql* handle);

  // After `grace`, kills whatever runs, again and again: a kill that overtakes its statement is
  // lost. If the server lets nobody else in, it breaks the connection instead.
  void start(std::chrono::milliseconds grace = {});
  void stop();

  // Whether a kill was sent since the last call. The server may hold it against the next statement.
  [[nodiscard]] bool take_sent() { return sent_.exchange(false); }

 private:
  void keep_killing(const std::stop_token& stop, std::chrono::milliseconds grace);

  const Address& address_;
  std::mutex target_mutex_;
  unsigned long thread_id_ = 0;
  File socket_;  // A duplicate, since the library closes its own when the connection breaks.
  std::atomic<bool> sent_ = false;
  std::mutex killer_mutex_;
  std::jthread killer_;
};

}  // namespace agents::engines::mysql
