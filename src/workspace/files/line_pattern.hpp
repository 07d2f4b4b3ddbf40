#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "agents/result.hpp"

namespace agents::workspace {

// A Perl-style regular expression whose matching takes bounded memory, and can be stopped at any
// point. Use from one thread at a time.
class LinePattern {
 public:
  // `check` is called again and again during a match, which ends with its error.
  static Result<LinePattern> compile(std::string_view pattern, std::function<Result<void>()> check);

  // Where the first match starts. The line need not be valid UTF-8.
  Result<std::optional<std::size_t>> find_in(std::string_view line) const;

 private:
  struct Compiled;

  explicit LinePattern(std::shared_ptr<Compiled> compiled) : compiled_(std::move(compiled)) {}

  std::shared_ptr<Compiled> compiled_;
};

}  // namespace agents::workspace
