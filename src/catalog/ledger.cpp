#include "catalog/ledger.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <optional>

#include "base/errors.hpp"
#include "store/checksum.hpp"

namespace agents::catalog {
namespace {

constexpr std::string_view kLedgerMagic = "agentsL2";  // With the state folder's format.
constexpr std::string_view kRecordMarker = "\365REC";
constexpr std::string_view kCommitMarker = "\365END";
constexpr std::size_t kMarkerSize = 4;
constexpr std::size_t kLengthSize = 4;
constexpr std::size_t kHeadSize = kMarkerSize + kLengthSize;
constexpr std::size_t kChecksumSize = 8;
constexpr std::size_t kWindowSize = std::size_t{256} << 10U;
constexpr std::size_t kMostRecordBytes = std::size_t{1} << 30U;

std::string little_endian(std::uint64_t value, std::size_t size) {
  std::string bytes;
  for (; bytes.size() < size; value >>= 8U) bytes += static_cast<char>(value & 0xFFU);
  return bytes;
}

std::uint64_t from_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i > 0; --i) {
    value = (value << 8U) | static_cast<unsigned char>(bytes[i - 1]);
  }
  return value;
}

std::int64_t stored_checksum(std::string_view bytes) {
  return std::bit_cast<std::int64_t>(from_little_endian(bytes));
}

// It covers the place too, so that a frame which is quoted in a record is never taken for one.
std::int64_t checksum_at(std::uint64_t offset, std::string_view head_and_body) {
  store::Checksum checksum;
  checksum.add(little_endian(offset, sizeof offset));
  checksum.add(head_and_body);
  return checksum.value();
}

struct Frame {
  bool is_commit = false;
  std::string_view body;
  std::uint64_t end = 0;
  std::int64_t checksum = 0;
};

// What it gives is valid until its next call.
class FrameReader {
 public:
  FrameReader(const File& file, std::uint64_t end) : file_(file), end_(end) {}

  // Nothing unless an intact one starts there.
  Result<std::optional<Frame>> frame_at(std::uint64_t offset) {
    const std::string_view head = TRY(bytes_at(offset, kHeadSize));
    const bool is_commit = head.starts_with(kCommitMarker);
    if (head.size() < kHeadSize || !(is_commit || head.starts_with(kRecordMarker))) {
      return std::nullopt;
    }
    const std::uint64_t length = from_little_endian(head.substr(kMarkerSize));
    const std::uint64_t size = kHeadSize + length + kChecksumSize;
    if (length > kMostRecordBytes || size > end_ - offset) return std::nullopt;
    const std::string_view bytes = TRY(bytes_at(offset, size));
    if (bytes.size() < size) return std::nullopt;
    const std::int64_t checksum = stored_checksum(bytes.substr(size - kChecksumSize));
    if (checksum != checksum_at(offset, bytes.substr(0, size - kChecksumSize))) return std::nullopt;
    return Frame{is_commit, bytes.substr(kHeadSize, length), offset + size, checksum};
  }

 private:
  Result<std::string_view> bytes_at(std::uint64_t offset, std::size_t size) {
    size = std::min(size, end_ - offset);
    if (offset < start_ || offset + size > start_ + window_.size()) {
      start_ = offset;
      window_.resize(std::min(std::max(size, kWindowSize), end_ - offset));
      window_.resize(TRY(file_.read_at(offset, window_)));
    }
    return std::string_view(window_).substr(offset - start_, size);
  }

  const File& file_;
  std::uint64_t end_;
  std::uint64_t start_ = 0;
  std::string window_;
};

class FrameWriter {
 public:
  FrameWriter(const File& file, std::uint64_t offset)
      : file_(file), written_(offset), buffer_(offset == 0 ? kLedgerMagic : "") {}

  Result<LedgerPosition> commit(std::int64_t serial, const RecordSource& source) {
    TRY(source([&](std::string_view record) { return add(kRecordMarker, record); }));
    TRY(add(kCommitMarker, little_endian(std::bit_cast<std::uint64_t>(serial), sizeof serial)));
    TRY(flush());
    TRY(file_.sync());
    return LedgerPosition{serial, written_, checksum_};
  }

 private:
  Result<void> add(std::string_view marker, std::string_view body) {
    if (body.size() > kMostRecordBytes) {
      return fail(ErrorCode::kInvalidArgument, "a record of the history is larger than 1 GiB");
    }
    const std::size_t start = buffer_.size();
    buffer_.append(marker).append(little_endian(body.size(), kLengthSize)).append(body);
    checksum_ = checksum_at(written_ + start, std::string_view(buffer_).substr(start));
    buffer_ += little_endian(std::bit_cast<std::uint64_t>(checksum_), kChecksumSize);
    return buffer_.size() < kWindowSize ? Result<void>() : flush();
  }

  Result<void> flush() {
    TRY(file_.write_at(written_, buffer_));
    written_ += std::exchange(buffer_, {}).size();
    return {};
  }

  const File& file_;
  std::uint64_t written_;
  std::string buffer_;
  std::int64_t checksum_ = 0;
};

}  // namespace

Result<Ledger> Ledger::open(const fs::path& path, bool read_only) {
  auto file = File::open(path, read_only ? O_RDONLY : O_RDWR);
  if (!file && file.error().code == ErrorCode::kNotFound) return Ledger(File());
  return Ledger(TRY(std::move(file)));
}

Result<LedgerPosition> Ledger::replace(const fs::path& path, std::int64_t serial,
                                       const RecordSource& source) {
  // Under one name, so that kills leave at most one such file.
  const fs::path draft = path.native() + ".new";
  const auto write = [&]() -> Result<LedgerPosition> {
    const File file = TRY(File::open(draft, O_WRONLY | O_CREAT | O_TRUNC));
    const LedgerPosition end = TRY(FrameWriter(file, 0).commit(serial, source));
    if (std::rename(draft.c_str(), path.c_str()) != 0) return cannot("replace", path.native());
    TRY(TRY(open_folder(path.parent_path())).sync());
    return end;
  };
  auto written = write();
  if (!written) ::unlink(draft.c_str());
  return written;
}

Result<bool> Ledger::has_our_format() const {
  if (TRY(size()) == 0) return false;
  std::string start(kLedgerMagic.size(), '\0');
  TRY(file_.read_at(0, start));
  return start == kLedgerMagic;
}

Result<std::uint64_t> Ledger::size() const {
  if (file_.descriptor() < 0) return 0;
  return static_cast<std::uint64_t>(TRY(file_.status()).st_size);
}

Result<bool> Ledger::passes(const LedgerPosition& position) const {
  if (position.size < kChecksumSize || position.size > TRY(size())) return false;
  std::string last(kChecksumSize, '\0');
  TRY(file_.read_at(position.size - kChecksumSize, last));
  return stored_checksum(last) == position.checksum;
}

Result<bool> Ledger::ends_at(const LedgerPosition& position) const {
  return TRY(size()) == position.size && TRY(passes(position));
}

Result<LedgerSurvey> Ledger::read(const LedgerPosition& from, std::uint64_t to,
                                  const RecordSink& sink) const {
  const std::uint64_t end = std::min(to, TRY(size()));
  FrameReader reader(file_, end);
  LedgerSurvey survey{.sound = from, .newest = from.serial};
  bool is_sound = from.size > 0 || TRY(has_our_format());
  for (std::uint64_t offset = std::max(from.size, kLedgerMagic.size()); offset < end;) {
    const std::optional<Frame> frame = TRY(reader.frame_at(offset));
    is_sound = is_sound && frame;
    offset = frame ? frame->end : offset + 1;
    if (frame && !frame->is_commit) TRY(sink(frame->body));
    if (!frame || !frame->is_commit) continue;
    survey.newest = std::bit_cast<std::int64_t>(from_little_endian(frame->body));
    if (is_sound) survey.sound = {survey.newest, frame->end, frame->checksum};
  }
  survey.is_whole = end > 0 && survey.sound.size == end;
  return survey;
}

Result<LedgerPosition> Ledger::append(const LedgerPosition& end, const RecordSource& source) const {
  return FrameWriter(file_, end.size).commit(end.serial + 1, source);
}

Result<void> Ledger::cut(std::uint64_t size) const {
  TRY(file_.resize(size));
  return file_.sync();
}

}  // namespace agents::catalog
