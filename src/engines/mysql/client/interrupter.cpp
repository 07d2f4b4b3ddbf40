#include "engines/mysql/client/interrupter.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/pause.hpp"
#include "engines/mysql/client/library.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::chrono::milliseconds kInterval{50};

}  // namespace

void Interrupter::aim_at(st_mysql* handle) {
  const std::scoped_lock lock(target_mutex_);
  thread_id_ = api().thread_id(handle);
  socket_ = File(::fcntl(api().get_socket(handle), F_DUPFD_CLOEXEC, 0), address_.server());
}

void Interrupter::start(std::chrono::milliseconds grace) {
  const std::scoped_lock lock(killer_mutex_);
  if (killer_.joinable()) return;
  killer_ = std::jthread([this, grace](const std::stop_token& stop) { keep_killing(stop, grace); });
}

void Interrupter::stop() {
  const std::scoped_lock lock(killer_mutex_);
  killer_ = {};
}

void Interrupter::keep_killing(const std::stop_token& stop, std::chrono::milliseconds grace) {
  if (!pause_for(grace, stop)) return;
  const Result<Handle> second = log_in(address_);
  for (bool running = !stop.stop_requested(); running; running = pause_for(kInterval, stop)) {
    const std::scoped_lock lock(target_mutex_);
    const std::string kill = "KILL QUERY " + std::to_string(thread_id_);
    sent_ = true;
    if (!second || api().query(second->get(), kill.c_str()) != 0) {
      ::shutdown(socket_.descriptor(), SHUT_RDWR);
      return;
    }
  }
}

}  // namespace agents::engines::mysql
