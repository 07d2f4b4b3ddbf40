#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "s3/client.hpp"
#include "s3/object.hpp"

// An object's tags. They change while its ETag and its time of modification stay.
namespace agents::s3 {

// From "a=1&b=", as headers and listings spell them.
[[nodiscard]] Tags parse_tags(std::string_view encoded);

// Nothing if the access key may not read them, or the object has gone.
Result<std::optional<Tags>> read_tags(Client& client, const std::string& key,
                                      const Context& context);
// Replaces them all, and leaves the rest of the object as it is.
Result<void> write_tags(Client& client, const std::string& key, const Tags& tags,
                        const Context& context);

}  // namespace agents::s3
