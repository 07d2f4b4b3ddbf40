#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "rows/long_values.hpp"

// In an abridged line each long field has made way for a short stand-in. Two fields are equal
// exactly if they are so abridged, so rows can be compared and combined without holding them.
// The functions give the line itself where nothing is replaced, and otherwise a view of `room`.
namespace agents::rows {

// The fields at the places in `spared` stay as they are.
[[nodiscard]] std::string_view abridged(std::string_view line, std::string& room,
                                        std::span<const std::size_t> spared = {});

// Keeps the long fields in a temporary file.
class LongFields {
 public:
  Result<std::string_view> abridge(std::string_view line, std::string& room);
  // Also takes a single field, or a line put together from the fields of several.
  Result<std::string_view> expand(std::string_view line, std::string& room) const;

 private:
  struct Kept {
    std::string ticket;
    std::size_t size = 0;
  };

  LongValues values_;
  std::map<std::string, Kept, std::less<>> by_stand_in_;
};

}  // namespace agents::rows
