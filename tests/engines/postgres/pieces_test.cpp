#include "rows/pieces.hpp"

#include <algorithm>

#include "store/scratch_store.hpp"
#include "support/world.hpp"

namespace agents::test {
namespace {

using rows::Piece;
using Lines = std::vector<std::string>;

class Pieces : public WorldTest {
 protected:
  [[nodiscard]] Piece write(const Lines& lines) const {
    rows::PieceWriter writer({}, job);
    for (const std::string& line : lines) must(writer.add(line));
    must(writer.cut());
    return must(writer.finish()).at(0);
  }

  [[nodiscard]] Lines read(const Piece& piece) const {
    Lines lines;
    const auto keep = [&](std::string_view line) {
      lines.emplace_back(line);
      return Result<void>();
    };
    must(read_piece(piece, keep, job));
    return lines;
  }

  store::ScratchStore store{{}};
  Scope scope;
  Context context;
  Job job{store, scope, context};
};

TEST_F(Pieces, ARemovedRowLeavesMostChunksOfItsPieceAsTheyWere) {
  Lines lines(2000);
  for (std::size_t i = 0; i < lines.size(); ++i)
    lines[i] = std::to_string(i) + std::string(200, 'x');
  const Piece before = write(lines);
  lines.erase(lines.begin() + 10);
  const Piece after = write(lines);

  const auto is_new = [&](const Digest& id) { return std::ranges::count(before.chunks, id) == 0; };
  EXPECT_GT(after.chunks.size(), 15);
  EXPECT_LE(std::ranges::count_if(after.chunks, is_new), 2);
  EXPECT_EQ(read(after), lines);
}

TEST_F(Pieces, RowsOfAnyLengthReadBack) {
  for (const std::size_t size : {0U, 1U, 10'239U, 10'240U, 10'241U, 1'048'575U, 1'048'576U}) {
    const std::string row(size, 'x');
    for (const Lines& lines : {Lines{row}, Lines{row, "", row, ""}}) {
      EXPECT_TRUE(read(write(lines)) == lines) << size;
    }
  }
}

}  // namespace
}  // namespace agents::test
