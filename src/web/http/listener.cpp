#include "web/http/listener.hpp"

#include <httplib.h>

#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <string_view>

namespace agents::web {
namespace {

constexpr std::chrono::milliseconds kStopInterval{10};

Request request_from(const httplib::Request& received) {
  Request request{received.method, received.target, received.get_header_value("Host")};
  if (received.has_header("Origin")) request.origin = received.get_header_value("Origin");
  return request;
}

void send(Response response, httplib::Response& sent) {
  sent.status = response.status;
  for (const auto& [name, value] : response.headers) sent.set_header(name, value);
  if (response.body.empty()) return;
  // Any other content would be compressed, which takes far longer than to send it.
  const std::size_t size = response.body.size();
  sent.set_content_provider(
      size, response.type,
      [body = std::move(response.body)](std::size_t offset, std::size_t length, auto& sink) {
        if (offset >= body.size()) return false;
        const std::string_view part = std::string_view(body).substr(offset, length);
        return sink.write(part.data(), part.size());
      });
}

class HttplibListener final : public Listener {
 public:
  HttplibListener() {
    // By default it would share its port with another server that asks for the same.
    server_.set_socket_options([](int socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // One request for each connection, so an unread body cannot pass for the next one.
    server_.set_keep_alive_max_count(1).set_keep_alive_timeout(1).set_tcp_nodelay(true);
  }

  std::optional<int> bind(int port) override {
    const std::string host = "127.0.0.1";
    if (port != 0) return server_.bind_to_port(host, port) ? std::optional(port) : std::nullopt;
    port = server_.bind_to_any_port(host);
    return port > 0 ? std::optional(port) : std::nullopt;
  }

  bool serve(const Handler& handler, const std::stop_token& stop) override {
    server_.set_pre_routing_handler([&](const httplib::Request& received, httplib::Response& sent) {
      send(handler(request_from(received)), sent);
      return httplib::Server::HandlerResponse::Handled;
    });
    std::stop_source ending;
    const std::stop_callback on_stop(stop, [&] { ending.request_stop(); });
    auto served = std::async(std::launch::async, [&] {
      server_.listen_after_bind();
      ending.request_stop();
    });
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, ending.get_token(), [] { return false; });
    // It can be stopped only once it runs, and only once.
    while (!server_.is_running() && served.wait_for(kStopInterval) != std::future_status::ready) {
    }
    server_.stop();
    served.wait();
    return stop.stop_requested();
  }

 private:
  httplib::Server server_;
};

}  // namespace

extern "C" Listener* agents_new_listener() {
  return new HttplibListener;
}

}  // namespace agents::web
