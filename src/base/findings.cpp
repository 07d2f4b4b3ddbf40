#include "base/findings.hpp"

namespace agents {

Finding as_finding(const Error& error, std::string object) {
  return {.object = std::move(object),
          .problem = error.cause.empty() ? error.message : error.message + ": " + error.cause,
          .fix = error.hint,
          .fatal = true};
}

std::string as_warning(std::string_view resource, const Finding& finding) {
  return std::string(resource) + ": " + finding.problem +
         (finding.fix.empty() ? "" : "; fix: " + finding.fix);
}

}  // namespace agents
