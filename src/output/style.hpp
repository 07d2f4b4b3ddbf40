#pragma once

#include <string>
#include <string_view>

namespace agents::output {

// The values are ANSI's.
enum class Colour {
  kPlain = 0,
  kBold = 1,
  kDim = 2,
  kRed = 31,
  kGreen = 32,
  kYellow = 33,
  kCyan = 36
};

// Where text is going.
struct Style {
  bool terminal = false;
  bool colour = false;
  std::string_view more_rows = "--max-rows";  // How its reader gets the rows that are left out.
  bool whole_cells = false;

  [[nodiscard]] std::string paint(Colour with, std::string_view text) const {
    if (!colour || with == Colour::kPlain || text.empty()) return std::string(text);
    return ("\x1b[" + std::to_string(static_cast<int>(with)) + "m").append(text).append("\x1b[0m");
  }
};

}  // namespace agents::output
