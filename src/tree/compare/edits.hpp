#pragma once

#include <cstddef>
#include <deque>
#include <string_view>

#include "agents/result.hpp"

namespace agents::tree {

// A part of one text that gives way to a part of another. Either may be empty.
struct Edit {
  std::string_view before;
  std::string_view after;
};

// The length of the token, such as a line or a word, that starts a text which is not empty.
// A line break ends a token.
using Tokenizer = std::size_t (*)(std::string_view text);

// The one for lines, each with its line break.
[[nodiscard]] std::size_t line_size(std::string_view text);

// Fails if libgit2 is missing. find_edits() then gives all that lies between the common start and
// end as changed.
Result<void> can_find_edits();

// What turns one text into the other, in whole tokens and in order. The edits point into the texts.
// Time and memory are linear. For that, once a million tokens have been compared, the rest is one
// edit.
[[nodiscard]] std::deque<Edit> find_edits(std::string_view before, std::string_view after,
                                          Tokenizer token_size);

}  // namespace agents::tree
