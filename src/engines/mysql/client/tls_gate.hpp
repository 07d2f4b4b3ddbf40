#pragma once

#include <string>

#include "engines/mysql/client/handle.hpp"

namespace agents::engines::mysql {

// Unless it checks the host's name, the client library logs in in the clear to a server that offers
// no TLS. While a gate exists, it reads the greeting that this thread's next connection gets, and
// shuts the socket before the first byte is sent unless the greeting offers TLS.
class TlsGate {
 public:
  TlsGate();
  TlsGate(const TlsGate&) = delete;
  TlsGate& operator=(const TlsGate&) = delete;
  ~TlsGate();

  // Once, before any connection is opened. False if the library has refused.
  [[nodiscard]] static bool install();

  [[nodiscard]] bool has_refused() const { return refused_; }

 private:
  static void watch(int direction, st_mysql* handle, const unsigned char* bytes, std::size_t size);

  std::string greeting_;
  bool refused_ = false;
};

}  // namespace agents::engines::mysql
