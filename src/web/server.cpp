#include "web/server.hpp"

#include <fmt/core.h>

#include <memory>

#include "base/hash.hpp"
#include "base/os/file_system.hpp"
#include "base/os/shared_library.hpp"
#include "web/http/listener.hpp"
#include "web/routes.hpp"
#include "web/site.hpp"

namespace agents::web {
namespace {

struct HttpModule : SharedLibrary {
  explicit HttpModule(const fs::path& file) : SharedLibrary(file.c_str()) {}

  decltype(&agents_new_listener) new_listener = find("agents_new_listener");
};

Result<std::unique_ptr<Listener>> load_listener() {
  const fs::path prefix = path_of_this_program().parent_path().parent_path();
  const HttpModule http(prefix / "lib/agents/libagents-http.so");
  if (http.problem().empty()) return std::unique_ptr<Listener>(http.new_listener());
  return fail(ErrorCode::kUnsupported, "cannot load the web server", http.problem(),
              "keep the folder lib/agents beside the program's own, and install cpp-httplib; on "
              "Debian with: apt install libcpp-httplib0.11");
}

Response refused(int status, std::string words) {
  return {.status = status, .type = "text/plain; charset=utf-8", .body = std::move(words) + "\n"};
}

// Another site can make a browser send requests here, and can point a name of its own at this
// address. Another user of the machine can connect. None of them has the token: it travels in the
// URL, because a cookie would go to every port.
Response answer_if_allowed(Site& site, int port, const Request& request,
                           const std::stop_token& stop) {
  if (request.host != fmt::format("127.0.0.1:{}", port) &&
      request.host != fmt::format("localhost:{}", port)) {
    return refused(403, fmt::format("This page answers only as 127.0.0.1:{}.", port));
  }
  const bool is_post = request.method == "POST";
  if ((is_post || request.origin) && request.origin != "http://" + request.host) {
    return refused(403, "This request does not come from the page itself.");
  }
  const Url url = Url::parse(request.target);
  // Hashes are compared, so that the time taken says nothing about the token.
  if (Digest::of(url.value("token")) != Digest::of(site.token)) {
    return refused(403,
                   "The token is missing, or is that of an earlier run. Open the whole address "
                   "that `agents ui` has printed.");
  }
  if (!is_post && request.method != "GET") return refused(405, "Only GET and POST are answered.");
  const Visit visit{site, url.with("token", ""), stop};
  return is_post ? answer_post(visit) : answer_get(visit);
}

Response with_policies(Response response) {
  response.headers.insert(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"},
       // With "no-referrer", the page's own forms would not name their origin either.
       {"Referrer-Policy", "same-origin"},
       {"Cross-Origin-Opener-Policy", "same-origin"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"},
       {"Cache-Control", "no-store"}});
  return response;
}

}  // namespace

Result<void> serve(const Workspace& workspace, const ServerOptions& options,
                   const std::stop_token& stop) {
  TRY(workspace.steps({.selector = options.selector, .limit = 0}));  // It checks the selector.
  const std::unique_ptr<Listener> listener = TRY(load_listener());
  const std::optional<int> port = listener->bind(options.port);
  if (!port) {
    const int reason = errno;
    return Failure(
        advised(os_failure(reason, fmt::format("cannot listen on port {}", options.port)).value(),
                on_command_line("choose another with --port, or leave that out for any")));
  }
  Site site{.workspace = workspace, .selector = options.selector, .token = random_hex(32)};
  TRY(options.on_ready(fmt::format("http://127.0.0.1:{}/?token={}", *port, site.token)));
  const auto handler = [&](const Request& request) {
    return with_policies(answer_if_allowed(site, *port, request, stop));
  };
  if (listener->serve(handler, stop)) return {};
  return fail(ErrorCode::kIo, "the page's port accepts no more connections", {}, "start it again");
}

}  // namespace agents::web
