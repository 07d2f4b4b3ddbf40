#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "web/site.hpp"

// The small pieces that the views are made of.
namespace agents::web {

// Text of any length, cut if need be, with its line breaks.
[[nodiscard]] Html prose(std::string_view text);
[[nodiscard]] Html render_time(std::chrono::system_clock::time_point moment);
// `tone` is "added", "removed", "modified" or "plain".
[[nodiscard]] Html badge(std::string_view tone, std::string_view words);

[[nodiscard]] Html link(const Visit& visit, const Url& target, const Html& label);
// A link that looks like a button. `style` may be "primary".
[[nodiscard]] Html button(const Visit& visit, const Url& target, std::string_view label,
                          std::string_view style = {});

[[nodiscard]] Html page_heading(const Html& title, const Html& subtitle = {},
                                const Html& actions = {});
// What stands where there is nothing to list.
[[nodiscard]] Html empty_state(std::string_view title, const Html& advice);
[[nodiscard]] Html render_error(const Error& error);
[[nodiscard]] Html render_warnings(const std::vector<std::string>& warnings);
// A table with those headings and rows, which scrolls sideways.
[[nodiscard]] Html grid(const Html& headings, const Html& rows);

// A form that leads to the view at `path`.
[[nodiscard]] Html query_form(const Visit& visit, std::string_view path, const Html& fields,
                              std::string_view submit);
[[nodiscard]] Html hidden_field(std::string_view name, std::string_view value);
// It holds the URL's parameter of that name.
[[nodiscard]] Html text_field(const Visit& visit, std::string_view name, std::string_view label,
                              std::string_view example);

struct Choice {
  std::string value;
  std::string label;
};

// `chosen` is offered even if it is not among the choices.
[[nodiscard]] Html select_field(std::string_view name, std::string_view label,
                                std::vector<Choice> choices, const std::string& chosen);

// The items from `first`, which counts from 0, of a list that is shown in pages.
struct Slice {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
  bool has_more = false;
  std::string total;  // Empty if it is not known.
};

// "Rows 51 to 100 of 1,200", with the links to other pages of the visit's view.
[[nodiscard]] Html pager(const Visit& visit, std::string_view noun, const Slice& slice);

}  // namespace agents::web
