#pragma once

#include "web/site.hpp"

namespace agents::web {

// Each with its three values, and then the ways to settle them, as links to other previews.
[[nodiscard]] Html render_conflicts(const Visit& visit, const Conflicts& conflicts);

}  // namespace agents::web
