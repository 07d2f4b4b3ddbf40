#pragma once

#include <cstdint>
#include <string_view>

#include "tree/entry.hpp"

// The parts of a sparse file that take no space.
namespace agents::tree {

// Holes are made of blocks of this size.
inline constexpr std::size_t kBlockSize = 4096;

[[nodiscard]] bool may_have_holes(const Stat& status);

// Ask after reading the file: until then, space that is reserved but unwritten looks like a hole.
[[nodiscard]] Holes find_holes(const File& file, const Stat& status);

// For content whose holes are not known: every block of zeros becomes one.
[[nodiscard]] Holes holes_anywhere();

// Writes `bytes` at `offset`, but makes holes of the blocks of zeros that lie within `holes`. It
// does not lengthen the file by a hole: see File::resize().
Result<void> write_sparsely(const File& file, std::uint64_t offset, std::string_view bytes,
                            const Holes& holes);

}  // namespace agents::tree
