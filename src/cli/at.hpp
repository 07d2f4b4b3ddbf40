#pragma once

#include "cli/invocation.hpp"

// The option --at of the commands that read a resource.
namespace agents::cli {

[[nodiscard]] Option at_option();

// The resource as it was, if --at was given. Except under --json, a message names the checkpoint.
Result<ResourceHandle> as_asked(Invocation& call, std::string_view name);

// Adds the member "at" to a result, if that is of the past.
void write_at(JsonWriter& json, const std::optional<Moment>& moment);

}  // namespace agents::cli
