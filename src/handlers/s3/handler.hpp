#pragma once

#include <memory>

#include "agents/handler.hpp"

namespace agents::s3 {

// Serves the type `cloud.s3`: the objects under one prefix of a bucket.
[[nodiscard]] std::unique_ptr<ResourceHandler> make_handler(HandlerConfig config);

}  // namespace agents::s3
