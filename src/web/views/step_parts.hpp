#pragma once

#include <string>

#include "web/site.hpp"

namespace agents::web {

// Its command on one line, or else what kind of step it is.
[[nodiscard]] std::string name_of(const StepInfo& step);

[[nodiscard]] Damage damage_in(const ChangeSet& changes);
// Null if that is not known yet. With `find_out` it compares the step's states, once.
[[nodiscard]] Memo<Damage>::Shared damage_of(const Visit& visit, const StepInfo& step,
                                             bool find_out);

// An item of a list of class `steps`. With `part`, it shows that in place of what it destroyed.
[[nodiscard]] Html render_step(const Visit& visit, const StepInfo& step, const Html& part = {});

}  // namespace agents::web
