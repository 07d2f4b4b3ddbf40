#pragma once

#include <tl/expected.hpp>

#include <string_view>

#include "base/json_writer.hpp"
#include "rpc/message.hpp"

// The protocol's revisions. A request shows which era it belongs to, so the server can serve both
// at once.
namespace agents::mcp {

enum class Era {
  kHandshake,   // 2025-06-18 and 2025-11-25: `initialize` settles the revision.
  kPerRequest,  // 2026-07-28: every request names it, and every result has a `resultType`.
};

enum class ResultType { kComplete, kInputRequired };

// How a method ends, once it has written the members of its result.
using Handled = tl::expected<ResultType, rpc::Fault>;

[[nodiscard]] tl::expected<Era, rpc::Fault> era_of(const rpc::Message& request);

// The revision that `initialize` answers with.
[[nodiscard]] std::string_view negotiate(std::string_view requested);

// All revisions, as an array.
void write_revisions(JsonWriter& json);

}  // namespace agents::mcp
