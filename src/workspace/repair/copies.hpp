#pragma once

#include "store/scratch_store.hpp"
#include "workspace/repair/survey.hpp"

// Good copies of lost chunks. A chunk's name proves a copy, wherever it comes from.
namespace agents::workspace {

// Present states in a scratch store, by the id of each damaged resource that they may help.
using LiveStates = std::multimap<std::string, Manifest>;

// These two say in `result` what they have found, and warn of a source that cannot be read.
// From the named remote, or else from all.
Result<void> copy_from_remotes(Survey& survey, std::string_view remote, VerifyResult& result,
                               const Context& context);
// From the damaged resources, their sandboxes and their originals, which are only read.
Result<LiveStates> copy_from_resources(Survey& survey, store::ScratchStore& scratch,
                                       VerifyResult& result, const Context& context);

// The number of lost chunks that `scratch` had.
Result<std::uint64_t> copy_from_scratch(Survey& survey, store::ScratchStore& scratch);

}  // namespace agents::workspace
