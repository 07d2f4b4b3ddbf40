#pragma once

#include <cstddef>
#include <string_view>

#include "output/html/markup.hpp"

// Text of any length as a bounded piece of a page. Each cut says how many bytes it left out.
namespace agents::output::html {

struct Window {
  std::size_t bytes = 1000;
  Tabs tabs = Tabs::kEscape;
};

struct Versions {
  Html before;
  Html after;
};

[[nodiscard]] Html excerpt(std::string_view text, Window window = {});

// Two versions of a text, long ones as the stretches that changed. Where they are alike, the
// words that differ are marked.
[[nodiscard]] Versions compare_texts(std::string_view before, std::string_view after,
                                     Window window);

// The same two for bytes, in hexadecimal.
[[nodiscard]] Html hex_excerpt(std::string_view bytes);
[[nodiscard]] Versions compare_bytes(std::string_view before, std::string_view after);

}  // namespace agents::output::html
