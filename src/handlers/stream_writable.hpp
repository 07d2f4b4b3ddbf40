#pragma once

#include "agents/handler.hpp"
#include "base/streams.hpp"

namespace agents {

// For a resource that takes content of any size: it needs only write_from().
class StreamWritable : public Writable {
 public:
  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) final {
    return write_from(path, source_of(data), context);
  }
  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override = 0;
};

}  // namespace agents
