#pragma once

#include <memory>

#include "agents/handler.hpp"

namespace agents::lsp {

// A project's earlier files, from a view of its folder. No server reads them, so both FILE and
// FILE# give the text.
[[nodiscard]] std::unique_ptr<ResourceHandler> view_project(
    std::unique_ptr<ResourceHandler> folder);

}  // namespace agents::lsp
