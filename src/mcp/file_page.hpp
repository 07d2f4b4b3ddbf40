#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "agents/resource_handle.hpp"

namespace agents::mcp {

// The part of a file that a call asks for. `offset` counts bytes from the start of `first_line`.
struct FileRange {
  std::uint64_t first_line = 1;
  std::optional<std::uint64_t> last_line;
  std::uint64_t offset = 0;
};

struct FilePage {
  std::string text;  // For a binary file, what it is.
  std::string note;  // As in TextPage.
};

// Reads no further than the page's end. `again` is as in TextPage.
Result<FilePage> read_page(const ResourceHandle& resource, std::string_view path, FileRange range,
                           std::string_view again, const Context& context);

}  // namespace agents::mcp
