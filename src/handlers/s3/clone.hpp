#pragma once

#include <string_view>

#include "handlers/s3/snapshot.hpp"

// A clone is at a place that bears its id: a prefix below kClonesPrefix, or a bucket of its own.
namespace agents::s3 {

// The fields of a clone. It is in `sandbox_bucket` if that is given, else beside the original's
// prefix. A whole bucket has no such room, so its clone gets a new bucket.
[[nodiscard]] Settings clone_fields(const Address& original, const std::string& sandbox_bucket,
                                    std::string_view id);

[[nodiscard]] bool is_clone(const Address& address);

// Makes the clone's place, and lets the store copy there what it can of `objects`.
Result<void> copy_to_clone(const Address& original, const Objects& objects, Client& clone,
                           const Context& context);

// Removes all at the address, old versions too. It refuses any address that is not a clone's.
Result<void> erase_clone(Client& clone, const Context& context);

}  // namespace agents::s3
