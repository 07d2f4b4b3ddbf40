#include "rows/long_values.hpp"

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
  Decoder in(ticket);
  const std::uint64_t offset = in.number();
  std::string value(in.number(), '\0');
  if (file_ && TRY(file_->read_at(offset, value)) == value.size()) return value;
  return fail(ErrorCode::kIo, "a temporary file has lost a value");
}

}  // namespace agents::rows
