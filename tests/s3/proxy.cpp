#include "s3/proxy.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "base/text.hpp"
#include "s3/bucket.hpp"

namespace agents::test {
namespace {

File new_socket() {
  return {::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket"};
}

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

// False at the end.
bool receive(const File& socket, std::string& bytes) {
  std::array<char, 65536> buffer{};
  const std::size_t size = socket.read(buffer).value_or(0);
  bytes.append(buffer.data(), size);
  return size > 0;
}

void send(const File& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) return;
    bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

std::string ask_minio(const std::string& head, std::string_view body) {
  const File server = new_socket();
  const sockaddr_in address = loopback(std::stoi(s3_port()));
  EXPECT_EQ(
      ::connect(server.descriptor(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
      0);
  send(server, replace_all(head, "Expect: 100-continue\r\n", "") + "Connection: close\r\n\r\n");
  send(server, body);
  std::string reply;
  while (receive(server, reply)) {
  }
  return reply;
}

}  // namespace

Proxy::Proxy() : listener_(new_socket()) {
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_.descriptor(), generic, size) != 0 ||
      ::listen(listener_.descriptor(), SOMAXCONN) != 0 ||
      ::getsockname(listener_.descriptor(), generic, &size) != 0) {
    throw std::runtime_error("the proxy cannot listen");
  }
  endpoint_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
  acceptor_ = std::jthread([this] {
    std::vector<std::jthread> connections;
    for (int client = 0;
         (client = ::accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      connections.emplace_back([this, client] { serve(File(client, "a client")); });
    }
  });
}

Proxy::~Proxy() {
  ::shutdown(listener_.descriptor(), SHUT_RDWR);
}

void Proxy::set_hook(Hook hook) {
  const std::scoped_lock lock(mutex_);
  hook_ = std::move(hook);
}

void Proxy::send_early(std::string_view bytes) const {
  send(*client_, bytes);
}

std::vector<std::string> Proxy::take_requests() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(requests_, {});
}

std::string Proxy::answer(int status, std::string_view body, std::string_view headers) {
  return fmt::format("HTTP/1.1 {} Status\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n{}",
                     status, body.size(), headers, body);
}

std::string Proxy::error(int status, std::string_view code, std::string_view headers) {
  return answer(status, fmt::format("<Error><Code>{}</Code><Message>no</Message></Error>", code),
                headers);
}

std::string Proxy::with_header(std::string reply, std::string_view name, std::string_view value) {
  const std::string start = fmt::format("\r\n{}: ", name);
  const std::size_t at = reply.substr(0, reply.find("\r\n\r\n")).find(start);
  if (at != std::string::npos) reply.erase(at, reply.find("\r\n", at + 2) - at);
  return value.empty() ? reply : reply.insert(reply.find("\r\n"), start + std::string(value));
}

void Proxy::serve(const File& client) {
  std::string bytes;
  while (bytes.find("\r\n\r\n") == std::string::npos) {
    if (!receive(client, bytes)) return;
  }
  const std::string head = bytes.substr(0, bytes.find("\r\n\r\n") + 2);
  bytes.erase(0, head.size() + 2);
  if (head.find("Expect: 100") != std::string::npos) send(client, "HTTP/1.1 100 Continue\r\n\r\n");
  const std::size_t length = head.find("Content-Length:");
  const std::size_t size =
      length == std::string::npos ? 0 : std::stoul(head.substr(head.find(':', length) + 1));
  while (bytes.size() < size) {
    if (!receive(client, bytes)) return;
  }
  const Forward forward = [&] { return ask_minio(head, bytes); };
  const std::scoped_lock lock(mutex_);
  requests_.push_back(head.substr(0, head.find(" HTTP/")));
  client_ = &client;
  send(client, hook_ ? hook_(head, forward) : forward());
}

}  // namespace agents::test
