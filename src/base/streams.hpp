#pragma once

#include <string>
#include <string_view>

#include "agents/context.hpp"
#include "agents/operations.hpp"

namespace agents {

// `buffer` must outlive the sink.
[[nodiscard]] inline ByteSink append_to(std::string& buffer) {
  return [&buffer](std::string_view bytes) {
    buffer += bytes;
    return Result<void>();
  };
}

// All that the handler's read_to() gives.
[[nodiscard]] Result<Content> read_whole(auto& handler, std::string_view path,
                                         const Context& context) {
  Content content;
  return handler.read_to(path, append_to(content.data), context).map([&] {
    return std::move(content);
  });
}

// The bytes must outlive the source.
[[nodiscard]] inline ByteSource source_of(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable -> Result<std::size_t> {
    const std::size_t size = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(size);
    return size;
  };
}

}  // namespace agents
