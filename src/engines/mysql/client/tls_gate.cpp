#include "engines/mysql/client/tls_gate.hpp"

#include <sys/socket.h>

#include <cstddef>

#include "engines/mysql/client/library.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::size_t kPacketHeaderBytes = 4;
constexpr char kErrorPacket = '\xff';

TlsGate*& waiting_gate() {
  thread_local TlsGate* gate =
      nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)
  return gate;
}

std::size_t little_endian(std::string_view bytes) {
  std::size_t number = 0;
  for (std::size_t i = bytes.size(); i-- > 0;) {
    number = number << 8U | static_cast<unsigned char>(bytes[i]);
  }
  return number;
}

// After the protocol and the server's version come a connection id, a challenge and a filler.
bool offers_tls(std::string_view greeting) {
  constexpr std::size_t kBeforeCapabilities = 1 + 4 + 8 + 1;
  const std::size_t version_end = greeting.find('\0', 1);
  return version_end != std::string_view::npos &&
         greeting.size() >= version_end + kBeforeCapabilities + 2 &&
         (little_endian(greeting.substr(version_end + kBeforeCapabilities, 2)) & CLIENT_SSL) != 0;
}

}  // namespace

TlsGate::TlsGate() {
  waiting_gate() = this;
}

TlsGate::~TlsGate() {
  waiting_gate() = nullptr;
}

bool TlsGate::install() {
  return api().watch_traffic(1, &TlsGate::watch) == 0;
}

void TlsGate::watch(int direction, st_mysql* handle, const unsigned char* bytes, std::size_t size) {
  TlsGate* gate = waiting_gate();
  if (gate == nullptr || direction != 0 || static_cast<std::ptrdiff_t>(size) <= 0) return;
  const std::string_view read = gate->greeting_.append(reinterpret_cast<const char*>(bytes), size);
  const std::size_t length = little_endian(read.substr(0, 3));
  if (read.size() < kPacketHeaderBytes + length) return;
  waiting_gate() = nullptr;
  const std::string_view greeting = read.substr(kPacketHeaderBytes, length);
  const bool is_error = greeting.starts_with(kErrorPacket);
  if (!is_error && offers_tls(greeting)) return;
  gate->refused_ = !is_error;  // The server's own message says more.
  ::shutdown(api().get_socket(handle), SHUT_RDWR);
}

}  // namespace agents::engines::mysql
