#include "rows/long_values.hpp"

#include <span>
#include <utility>

#include "base/codec.hpp"
#include "base/errors.hpp"

namespace agents::rows {

Result<std::string> LongValues::put(std::string_view value) {
  if (!file_) file_ = TRY(File::anonymous({}));
  TRY(file_->write(value));
  return Encoder().number(std::exchange(size_, size_ + value.size())).number(value.size()).take();
}

Result<std::string> LongValues::get(std::string_view ticket) const {
  std::string value;
  TRY(append_to(value, ticket));
  return value;
}

Result<void> LongValues::append_to(std::string& text, std::string_view ticket) const {
  Decoder in(ticket);
  const std::uint64_t offset = in.number();
  const std::size_t size = in.number();
  text.resize(text.size() + size);
  if (file_ && TRY(file_->read_at(offset, std::span(text).last(size))) == size) return {};
  return fail(ErrorCode::kIo, "a temporary file has lost a value");
}

}  // namespace agents::rows
