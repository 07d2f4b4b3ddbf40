#include "sql/spool.hpp"

#include "base/errors.hpp"
#include "base/value_codec.hpp"

namespace agents::sql {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;

}  // namespace

Result<void> Spool::add(const Row& row) {
  last_block_.number(row.size());
  for (const Value& value : row) encode_value(last_block_, value);
  if (last_block_.bytes().size() < kBlockBytes) return {};
  if (file_.descriptor() < 0) file_ = TRY(File::anonymous({}));
  stored_.push_back(last_block_.bytes().size());
  return file_.write(std::exchange(last_block_, {}).bytes());
}

Result<bool> Spool::next(Row& row) {
  if (unread_.at_end()) TRY(load_block());
  if (unread_.at_end()) return false;
  row.resize(unread_.count());
  for (Value& value : row) value = decode_value(unread_);
  return true;
}

Result<void> Spool::load_block() {
  if (stored_.empty()) {
    block_ = std::exchange(last_block_, {}).take();
  } else {
    block_.resize(stored_.front());
    stored_.pop_front();
    offset_ += TRY(file_.read_at(offset_, block_));
  }
  unread_ = Decoder(block_);
  return {};
}

}  // namespace agents::sql
