#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "tree/compare/edits.hpp"

// Where two long values differ, for a display that cannot show them whole. No cut splits a UTF-8
// character.
namespace agents::output {

// The size of the word that starts a text. Each space and each punctuation mark is a word.
[[nodiscard]] std::size_t word_size(std::string_view text);

struct Stretches {
  std::vector<tree::Edit> shown;  // In order, each with the unchanged bytes around it.
  std::size_t left_out = 0;       // How many more follow.
};

// Changes that are close enough to share their `context` bytes make one stretch.
[[nodiscard]] Stretches changed_stretches(std::string_view before, std::string_view after,
                                          std::size_t context);

// A text as its start and its end. One that fits is all `head`.
struct Ends {
  std::string_view head;
  std::size_t skipped = 0;
  std::string_view tail;
};

[[nodiscard]] Ends ends_of(std::string_view text, std::size_t bytes);

}  // namespace agents::output
