#include "tree/holes.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"

namespace agents::tree {
namespace {

// So that an entry stays small. Further holes come back as zeros.
constexpr std::size_t kMaxHoles = 8192;

bool is_hole(std::uint64_t offset, std::string_view block, const Holes& holes) {
  const auto next = std::ranges::upper_bound(holes, offset, {}, &Hole::offset);
  if (next == holes.begin()) return false;
  const Hole& hole = *std::prev(next);
  return offset - hole.offset + block.size() <= hole.size && block.front() == '\0' &&
         block.substr(1) == block.substr(0, block.size() - 1);
}

}  // namespace

bool may_have_holes(const Stat& status) {
  return status.st_blocks * S_BLKSIZE < status.st_size;
}

Holes find_holes(const File& file, const Stat& status) {
  Holes holes;
  if (!may_have_holes(status)) return holes;
  for (off_t at = 0; at < status.st_size && holes.size() < kMaxHoles;) {
    const off_t start = ::lseek(file.descriptor(), at, SEEK_HOLE);
    if (start < 0 || start >= status.st_size) break;
    const off_t data = ::lseek(file.descriptor(), start, SEEK_DATA);
    at = data < 0 ? status.st_size : std::min(data, status.st_size);
    if (at <= start) break;
    holes.push_back({static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(at - start)});
  }
  return holes;
}

Holes holes_anywhere() {
  return {{0, UINT64_MAX}};
}

Result<void> write_sparsely(const File& file, std::uint64_t offset, std::string_view bytes,
                            const Holes& holes) {
  const auto block_at = [&](std::size_t at) {
    return bytes.substr(at, kBlockSize - ((offset + at) % kBlockSize));
  };
  for (std::size_t start = 0, end = 0; start < bytes.size(); start = end) {
    const bool hole = is_hole(offset + start, block_at(start), holes);
    while (end < bytes.size() && is_hole(offset + end, block_at(end), holes) == hole) {
      end += block_at(end).size();
    }
    if (hole && punch_hole(file, offset + start, end - start)) continue;
    TRY(file.write_at(offset + start, bytes.substr(start, end - start)));
  }
  return {};
}

}  // namespace agents::tree
