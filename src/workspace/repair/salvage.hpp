#pragma once

#include "workspace/repair/copies.hpp"

namespace agents::workspace {

// For what no source has as it was stored: takes the same data from each damaged state's intact
// neighbours in the history, and from the present. It records a new manifest only where the state
// digests prove the content equal. It needs the store to itself.
Result<void> salvage(Survey& survey, store::ScratchStore& scratch, const LiveStates& live,
                     VerifyResult& result, const Context& context);

}  // namespace agents::workspace
