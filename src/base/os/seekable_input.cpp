#include "base/os/seekable_input.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

constexpr std::size_t kSpoolBufferSize = std::size_t{256} << 10U;
constexpr off_t kLeastReadInPlace = off_t{4} << 20U;
// Times are coarse, so a younger one might not move with the next change.
constexpr std::time_t kStampResolutionSeconds = 2;

struct InputStream {
  SeekableInput input;
  std::uint64_t offset = 0;

  Result<std::size_t> operator()(std::span<char> buffer) {
    const std::size_t size = std::min<std::uint64_t>(buffer.size(), input.size() - offset);
    if (size > 0) TRY(input.read_at(offset, buffer.first(size)));
    offset += size;
    return size;
  }
};

}  // namespace

Result<SeekableInput> SeekableInput::of(const ByteSource& source, const fs::path& folder,
                                        const Context& context) {
  if (const auto* stream = source.target<InputStream>(); stream != nullptr && stream->offset == 0) {
    return stream->input;
  }
  const auto file = std::make_shared<const File>(TRY(File::anonymous(folder)));
  std::vector<char> buffer(kSpoolBufferSize);
  while (const std::size_t size = TRY(source(buffer))) {
    TRY(context.check());
    TRY(file->write({buffer.data(), size}));
  }
  const Stat status = TRY(file->status());
  return SeekableInput(file, status, 0);
}

Result<std::optional<SeekableInput>> SeekableInput::in_place(std::shared_ptr<const File> file) {
  const Stat status = TRY(file->status());
  const off_t start = ::lseek(file->descriptor(), 0, SEEK_CUR);
  if (start < 0 || status.st_size - start < kLeastReadInPlace) return std::nullopt;
  if (std::time(nullptr) - status.st_mtim.tv_sec <= kStampResolutionSeconds) return std::nullopt;
  // Whoever shares the descriptor, as a shell does, finds it read.
  if (::lseek(file->descriptor(), status.st_size, SEEK_SET) < 0) return std::nullopt;
  return SeekableInput(std::move(file), status, static_cast<std::uint64_t>(start));
}

// Each part is vouched for before it is handed on, so no write completes with a changed one.
Result<void> SeekableInput::read_at(std::uint64_t offset, std::span<char> buffer) const {
  const std::size_t size = TRY(file_->read_at(start_ + offset, buffer));
  const Stat now = TRY(file_->status());
  const bool is_untouched =
      now.st_mtim.tv_sec == modified_.tv_sec && now.st_mtim.tv_nsec == modified_.tv_nsec;
  if (size == buffer.size() && is_untouched) return {};
  return fail(ErrorCode::kConflict, quote(file_->name()) + " changed while it was read", {},
              "try again");
}

ByteSource SeekableInput::stream() const {
  return InputStream{*this};
}

}  // namespace agents
