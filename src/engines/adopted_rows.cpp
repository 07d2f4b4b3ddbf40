#include "engines/adopted_rows.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace agents::engines {
namespace {

// No server sends a longer one, even with every byte escaped.
constexpr std::size_t kLongestRow = std::size_t{2} << 30U;

Result<void> check_piece(const rows::Piece& piece, const rows::Table& table, const Job& job) {
  const auto tabs = std::max<std::ptrdiff_t>(std::ssize(table.columns), 1) - 1;
  rows::RowSum sum;
  std::string text;
  for (const Digest& id : piece.chunks) {
    TRY(job.context.check());
    const std::size_t carried = text.size();
    text += TRY(job.store.get(id));
    std::size_t start = 0;
    for (auto end = text.find('\n', carried); end != std::string::npos;
         end = text.find('\n', start)) {
      const std::string_view line = std::string_view(text).substr(start, end - start);
      // That line would end the data of a COPY.
      if (std::ranges::count(line, '\t') != tabs || line == "\\." || line == "\\.\r") {
        return not_genuine("a row of " + quote(table.name) + " does not have its columns");
      }
      sum.add(line);
      start = end + 1;
    }
    text.erase(0, start);
    if (text.size() > kLongestRow) break;
  }
  job.context.advance(sum.bytes);
  if (text.empty() && sum == piece.sum) return {};
  return not_genuine("the rows of " + quote(table.name) + " do not match their checksum");
}

}  // namespace

Result<std::vector<rows::Table>> adopt_tables(const std::vector<rows::Table>& tables,
                                              const Adoption& adoption, const Job& job) {
  if (std::ranges::adjacent_find(tables, std::greater_equal(), &rows::Table::name) !=
      tables.end()) {
    return not_genuine("its tables are out of order");
  }
  std::vector<rows::Table> adopted;
  adopted.reserve(tables.size());
  for (const rows::Table& table : tables) {
    adopted.push_back({.name = table.name,
                       .columns = table.columns,
                       .key = table.key,
                       .excluded = table.excluded,
                       .pieces = table.pieces});
    if (adoption.purpose == Adoption::Purpose::kDefinitions) continue;
    TRY(parallel_for(table.pieces.size(),
                     [&](std::size_t i) { return check_piece(table.pieces[i], table, job); }));
  }
  return adopted;
}

}  // namespace agents::engines
