#include "tree/restore/in_place.hpp"

#include "base/errors.hpp"
#include "tree/content.hpp"
#include "tree/holes.hpp"

namespace agents::tree {
namespace {

Result<bool> holds_at(const File& file, std::uint64_t offset, std::string_view bytes) {
  std::string found(bytes.size(), '\0');
  return TRY(file.read_at(offset, found)) == bytes.size() && found == bytes;
}

// Gives the file the size `to`, followed by what it holds beyond `from`. No call does both, so
// nothing may come between the last read and the cut.
Result<void> move_end(const File& file, std::uint64_t from, std::uint64_t to) {
  if (from == to) return {};
  std::string end;
  std::string buffer(kFileChunkSize, '\0');
  for (std::size_t size = 1; size > 0;) {
    size = TRY(file.read_at(from + end.size(), buffer));
    end.append(buffer, 0, size);
  }
  TRY(file.resize(to));
  if (end.empty()) return {};
  const int flags = ::fcntl(file.descriptor(), F_GETFL);
  if (::fcntl(file.descriptor(), F_SETFL, flags | O_APPEND) != 0) {
    return cannot("append to", file.name());
  }
  TRY(file.write(end));
  if (::fcntl(file.descriptor(), F_SETFL, flags) != 0) return cannot("write", file.name());
  return {};
}

}  // namespace

Result<bool> starts_with_content(const File& file, const Entry& captured, const Job& job) {
  bool same = true;
  std::uint64_t offset = 0;
  const auto compare = [&](std::string_view bytes) -> Result<void> {
    same = same && TRY(holds_at(file, offset, bytes));
    offset += bytes.size();
    return {};
  };
  TRY(stream_content(captured, compare, job));
  return same;
}

Result<void> overwrite_in_place(const File& file, const Entry& captured, const Entry& goal,
                                const Job& job) {
  TRY(move_end(file, captured.size, goal.size));
  const Holes holes = holes_for(goal, &captured);
  const bool is_dense = holes.empty() && captured.holes.value_or(Holes()).empty();
  std::uint64_t offset = 0;
  const auto write = [&](std::string_view bytes) -> Result<void> {
    const std::uint64_t at = std::exchange(offset, offset + bytes.size());
    if (is_dense && offset <= captured.size && TRY(holds_at(file, at, bytes))) return {};
    return write_sparsely(file, at, bytes, holes);
  };
  return stream_in_blocks(goal, write, job);
}

}  // namespace agents::tree
