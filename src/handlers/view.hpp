#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/viewable.hpp"
#include "base/advice.hpp"

namespace agents::handlers {

// What the handlers that Viewable::view() gives have in common.
class View : public ResourceHandler {
 public:
  // It is nowhere but in the store.
  Result<Location> location() const final { return Location(); }
  Result<std::string> test(const Context& context) final;
  Result<Content> read(std::string_view path, const Context& context) final;
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) final;
  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) final;

  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override = 0;
  Result<std::vector<Child>> list_details(std::string_view path,
                                          const Context& context) override = 0;
};

// `what` is quoted, if it is a name.
[[nodiscard]] Failure absent_then(const std::string& what, const Advice& advice = {});
[[nodiscard]] Failure left_out_then(std::string_view path, std::string why);

}  // namespace agents::handlers
