#include "web/routes.hpp"

#include <algorithm>
#include <array>

#include "output/html/style_sheet.hpp"
#include "web/assets.hpp"
#include "web/frame.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

struct Route {
  std::string_view path;
  Result<Page> (*view)(const Visit&);
};

constexpr std::array kRoutes = {
    Route{"/", timeline_page},       Route{"/step", step_page},
    Route{"/compare", compare_page}, Route{"/history", history_page},
    Route{"/tables", tables_page},   Route{"/table", table_page},
    Route{"/sandbox", sandbox_page}, Route{"/sandboxes", sandboxes_page},
    Route{"/revert", preview_page},  Route{"/commit", preview_page},
    Route{"/discard", preview_page}, Route{"/status", status_page}};

int http_status_of(const Error& error) {
  switch (error.code) {
    case ErrorCode::kNotFound: return 404;
    case ErrorCode::kDamaged:
    case ErrorCode::kInternal:
    case ErrorCode::kIo: return 500;
    case ErrorCode::kBusy:
    case ErrorCode::kConflict: return 409;
    default: return 400;
  }
}

Response failure_response(const Visit& visit, const Error& error) {
  return {.status = http_status_of(error), .body = framed(visit, failure_page(visit, error))};
}

// Its URL holds the token, so no other run gets it from the browser's cache.
Response asset(std::string type, std::string body) {
  return {.type = std::move(type) + "; charset=utf-8",
          .body = std::move(body),
          .headers = {{"Cache-Control", "private, max-age=86400"}}};
}

Result<Response> view_response(const Visit& visit) {
  const std::string& path = visit.url.path();
  if (path == "/app.css") {
    return asset("text/css", output::html::style_sheet().source() + std::string(style_source()));
  }
  if (path == "/app.js") return asset("text/javascript", std::string(script_source()));
  if (path == "/app.svg") return asset("image/svg+xml", std::string(icon_source()));
  if (path == "/" && !visit.url.value("follow").empty()) {
    return Response{.body = TRY(followed_steps(visit)).source()};
  }
  const auto* route = std::ranges::find(kRoutes, path, &Route::path);
  if (route == kRoutes.end()) return fail(ErrorCode::kNotFound, "there is no such page");
  return Response{.body = framed(visit, TRY(route->view(visit)))};
}

}  // namespace

Response answer_get(const Visit& visit) {
  Result<Response> response = without_exceptions([&] { return view_response(visit); });
  return response ? std::move(*response) : failure_response(visit, response.error());
}

Response answer_post(const Visit& visit) {
  const Result<Url> next = without_exceptions([&] { return confirm(visit); });
  if (!next) return failure_response(visit, next.error());
  return {.status = 303, .headers = {{"Location", visit.href(*next)}}};
}

}  // namespace agents::web
