#include "base/pause.hpp"

#include <condition_variable>
#include <mutex>

namespace agents {

bool pause_for(std::chrono::steady_clock::duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace agents
