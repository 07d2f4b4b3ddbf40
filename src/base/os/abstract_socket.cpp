#include "base/os/abstract_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/errors.hpp"

namespace agents {

Result<File> listen_abstractly(std::string name, std::string_view ending) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length =
      (name + std::string(ending)).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  File socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), std::move(name));
  if (::bind(socket.descriptor(), reinterpret_cast<sockaddr*>(&address), size) != 0 ||
      ::listen(socket.descriptor(), 1) != 0) {
    return cannot("listen on", socket.name());
  }
  return socket;
}

bool is_of_this_user(const File& client) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(client.descriptor(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

}  // namespace agents
