#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/snapshot.hpp"

// Stored values, on their way into a statement.
namespace agents::engines::postgres {

// A string constant on one line, which reads alike under any settings. Bytes that are in the
// database's own `charset`, or are no UTF-8, are spelled as escapes.
[[nodiscard]] std::string string_constant(std::string_view text, std::string_view charset = {});

// The same for a stored row's field, which may be NULL.
[[nodiscard]] std::string constant_of(std::string_view field, const rows::Column& column);

// Takes the text of an array, which comes in several slices only if it is long.
using ArraySink = std::function<Result<void>(std::string_view slice, bool is_last)>;

// The array has `first`, and then those columns of the stored row.
Result<void> write_array(std::string_view first, std::string_view line,
                         const std::vector<std::size_t>& columns, const ArraySink& sink);

// The value of such an array, called `source.fields`, for the one of those columns at `place`.
[[nodiscard]] std::string value_at(std::size_t place, const std::string& type);

}  // namespace agents::engines::postgres
