#include "rpc/content_length.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::rpc {
namespace {

constexpr std::size_t kMaxHeaderBytes = 4096;

Failure not_a_header(std::string_view line) {
  return fail(ErrorCode::kIo, quote(shorten(printable(line), 60)) + " is not a message's header");
}

}  // namespace

std::string framed(std::string_view message) {
  return fmt::format("Content-Length: {}\r\n\r\n{}", message.size(), message);
}

Result<std::optional<std::string>> take_frame(std::string& received) {
  const std::string_view headers = std::string_view(received).substr(0, kMaxHeaderBytes);
  std::optional<std::int64_t> length;
  std::size_t start = 0;
  while (true) {
    const std::size_t end = headers.find('\n', start);
    if (end == std::string_view::npos) {
      if (headers.size() == kMaxHeaderBytes) return not_a_header(headers);
      return std::nullopt;
    }
    const std::string_view line = trim(headers.substr(start, end - start));
    start = end + 1;
    if (line.empty()) break;
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return not_a_header(line);
    if (!equals_ignoring_case(line.substr(0, colon), "Content-Length")) continue;
    length = parse_integer(trim(line.substr(colon + 1)));
    if (!length || *length < 0) return not_a_header(line);
  }
  if (!length) return fail(ErrorCode::kIo, "a message has no Content-Length");
  const auto size = static_cast<std::size_t>(*length);
  if (size > kMaxFrameBytes) {
    return fail(ErrorCode::kIo, fmt::format("a message has {} bytes, and the limit is {} MiB",
                                            with_commas(size), kMaxFrameBytes >> 20U));
  }
  if (received.size() - start < size) return std::nullopt;
  std::string message = received.substr(start, size);
  received.erase(0, start + size);
  return message;
}

}  // namespace agents::rpc
