#include "handlers/view.hpp"

#include "base/errors.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"

namespace agents::handlers {

Result<std::string> View::test(const Context& context) {
  return "an earlier state with " + count_of(TRY(list_details("", context)).size(), "item");
}

Result<Content> View::read(std::string_view path, const Context& context) {
  return read_whole(*this, path, context);
}

Result<std::vector<std::string>> View::list_children(std::string_view path,
                                                     const Context& context) {
  std::vector<std::string> names;
  for (Child& child : TRY(list_details(path, context))) names.push_back(std::move(child.name));
  return names;
}

Result<DiffResult> View::diff(std::string_view /*other_location*/, const DiffOptions& /*options*/,
                              const Context& /*context*/) {
  return fail(ErrorCode::kUnsupported, "an earlier state is not compared with a location", {},
              "compare its checkpoint with the present, or with another checkpoint");
}

Failure absent_then(const std::string& what, const Advice& advice) {
  return fail(
      ErrorCode::kNotFound, what + " did not exist then", {},
      advice.steps.empty() ? next_step(Action::kLog, "find another checkpoint with") : advice);
}

Failure left_out_then(std::string_view path, std::string why) {
  return fail(ErrorCode::kNotFound, "the checkpoint does not hold " + quote(path), std::move(why),
              "it can only be read as it is now");
}

}  // namespace agents::handlers
