#include "sql/spool.hpp"

#include <bit>

#include "base/errors.hpp"

namespace agents::sql {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;

enum class SpooledType { kNull, kBoolean, kInteger, kReal, kText, kBytes };

struct Encode {
  Encoder& out;

  void operator()(Null /*null*/) const { out.choice(SpooledType::kNull); }
  void operator()(bool value) const { out.choice(SpooledType::kBoolean).flag(value); }
  void operator()(std::int64_t value) const {
    out.choice(SpooledType::kInteger).number(std::bit_cast<std::uint64_t>(value));
  }
  void operator()(double value) const {
    out.choice(SpooledType::kReal).number(std::bit_cast<std::uint64_t>(value));
  }
  void operator()(const std::string& value) const { out.choice(SpooledType::kText).text(value); }
  void operator()(const Bytes& value) const { out.choice(SpooledType::kBytes).text(value.data); }
};

Value decode(Decoder& in) {
  switch (in.choice(SpooledType::kBytes)) {
    case SpooledType::kNull: break;
    case SpooledType::kBoolean: return in.flag();
    case SpooledType::kInteger: return std::bit_cast<std::int64_t>(in.number());
    case SpooledType::kReal: return std::bit_cast<double>(in.number());
    case SpooledType::kText: return std::string(in.text());
    case SpooledType::kBytes: return Bytes{std::string(in.text())};
  }
  return Null{};
}

}  // namespace

Result<void> Spool::add(const Row& row) {
  last_block_.number(row.size());
  for (const Value& value : row) std::visit(Encode{last_block_}, value);
  if (last_block_.bytes().size() < kBlockBytes) return {};
  if (file_.descriptor() < 0) file_ = TRY(File::anonymous({}));
  stored_.push_back(last_block_.bytes().size());
  return file_.write(std::exchange(last_block_, {}).bytes());
}

Result<bool> Spool::next(Row& row) {
  if (unread_.at_end()) TRY(load_block());
  if (unread_.at_end()) return false;
  row.resize(unread_.count());
  for (Value& value : row) value = decode(unread_);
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
