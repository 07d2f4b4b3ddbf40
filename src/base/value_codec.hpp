#pragma once

#include "agents/value.hpp"
#include "base/codec.hpp"

// Values in temporary files. Their bytes are equal only if they are identical, and integers sort as
// numbers.
namespace agents {

void encode_value(Encoder& out, const Value& value);
[[nodiscard]] Value decode_value(Decoder& in);

}  // namespace agents
