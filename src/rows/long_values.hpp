#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

namespace agents::rows {

// From this size on, it pays to avoid a copy of a value or a row.
inline constexpr std::size_t kLongValueBytes = std::size_t{1} << 20U;
// From this size on, it pays to lose time in order to hold fewer copies of a row.
inline constexpr std::size_t kHugeRowBytes = std::size_t{16} << 20U;

// Keeps long values in a temporary file. A table of SQLite would copy each several times.
class LongValues {
 public:
  // Gives a short ticket for it.
  Result<std::string> put(std::string_view value);
  Result<std::string> get(std::string_view ticket) const;
  Result<void> append_to(std::string& text, std::string_view ticket) const;

 private:
  std::optional<File> file_;
  std::uint64_t size_ = 0;
};

}  // namespace agents::rows
