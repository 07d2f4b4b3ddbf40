#include <future>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "store/checksum.hpp"
#include "store/pack.hpp"

namespace agents::store {

// The file, and the last block that was handed to it. That can be written by another thread, so
// that those who compress do not wait for the kernel.
class PackWriter::Output {
 public:
  explicit Output(File file) : file_(std::move(file)) {}

  // After finish(). It leaves `block` empty.
  void take(std::string& block) {
    offset_ += block_.size();
    block_.swap(block);
    block.clear();
    is_written_ = false;
  }

  void start() {
    writing_ = std::async(std::launch::async | std::launch::deferred, [this] { return write(); });
  }

  // After a failure, the next call tries again.
  Result<void> finish() {
    if (writing_.valid()) return writing_.get();
    return is_written_ ? Result<void>() : write();
  }

  Result<std::string> read(const Extent& extent) const {
    if (extent.offset >= offset_) return block_.substr(extent.offset - offset_, extent.length);
    std::string record(extent.length, '\0');
    record.resize(TRY(file_.read_at(extent.offset, record)));
    return record;
  }

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] std::int64_t checksum() const { return checksum_.value(); }

 private:
  Result<void> write() {
    // From the known offset, so that a write that failed halfway leaves no gap or stray bytes.
    TRY(file_.write_at(offset_, block_));
    start_writeback(file_, offset_, block_.size());
    checksum_.add(block_);
    is_written_ = true;
    return {};
  }

  File file_;
  std::string block_;
  std::uint64_t offset_ = 0;
  bool is_written_ = true;
  Checksum checksum_;
  std::future<Result<void>> writing_;  // Last, since its destructor waits for the thread.
};

PackWriter::PackWriter(File file) : output_(std::make_unique<Output>(std::move(file))) {}
PackWriter::PackWriter(PackWriter&& other) noexcept = default;
PackWriter& PackWriter::operator=(PackWriter&& other) noexcept = default;
PackWriter::~PackWriter() = default;

Result<void> PackWriter::append(const Digest& id, std::string_view record) {
  constexpr std::size_t kWriteSize = std::size_t{1} << 20U;
  if (!extents_.try_emplace(id, Extent{size(), record.size()}).second) return {};
  buffer_ += record;
  if (buffer_.size() < kWriteSize) return {};
  TRY(hand_over());
  output_->start();
  return {};
}

Result<std::optional<std::string>> PackWriter::read(const Digest& id) const {
  const auto found = extents_.find(id);
  if (found == extents_.end()) return std::nullopt;
  const Extent& extent = found->second;
  if (extent.offset >= written_) return buffer_.substr(extent.offset - written_, extent.length);
  return TRY(output_->read(extent));
}

Result<void> PackWriter::sync() {
  TRY(hand_over());
  TRY(output_->finish());
  return output_->file().sync();
}

std::int64_t PackWriter::checksum() const {
  return output_->checksum();
}

Result<void> PackWriter::hand_over() {
  TRY(output_->finish());
  written_ += buffer_.size();
  output_->take(buffer_);
  return {};
}

}  // namespace agents::store
