#pragma once

#include "web/http/listener.hpp"
#include "web/site.hpp"

// The answers to requests that have been let in. A failure is a page too.
namespace agents::web {

// Changes no resource.
[[nodiscard]] Response answer_get(const Visit& visit);
// Carries out a confirmation, and leads on to its result.
[[nodiscard]] Response answer_post(const Visit& visit);

}  // namespace agents::web
