#pragma once

#include <vector>

#include "remote/walk.hpp"

// Both take a repository that has been refreshed. What has arrived is committed now and then, also
// before a failure, so that another try need not fetch it again.
namespace agents::remote {

// Makes all chunks of the checkpoints durable in the store, and returns those checkpoints for which
// that could not be done.
Result<Errors> pull(Repository& repository, store::Store& store, const Checkpoints& checkpoints,
                    const Context& context);

// Puts good copies of these chunks into the store, whether or not it has them.
Result<Losses> fetch(Repository& repository, store::Store& store, std::vector<Digest> ids,
                     const Context& context);

}  // namespace agents::remote
