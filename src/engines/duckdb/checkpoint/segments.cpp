#include "engines/duckdb/checkpoint/segments.hpp"

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::duckdb {
namespace {

// One row for each block of each segment. A constant segment has none: its value is its `stats`.
// A column's path is "[place, part, …]", and part 0, its validity, has one entry for each row.
constexpr std::string_view kSegments = R"sql(
  SELECT column_name, row_group_id, has_updates OR NOT persistent,
         CASE WHEN part = ', 0]' AND block = 1 THEN count END, blocks[block],
         concat_ws(' ', part, start, count, compression, block_offset,
                   CASE WHEN block_id < 0 THEN stats END), owner
  FROM (SELECT *, generate_subscripts(blocks, 1) AS block
        FROM (SELECT *, regexp_replace(column_path, '^\[\d+', '') AS part,
                     [block_id] || list_sort(coalesce(additional_block_ids, [])) AS blocks
              FROM ({})))
  ORDER BY row_group_id, column_name, part, segment_id, block
)sql";

}  // namespace

Result<Segments> Segments::of(const Instance& instance, const Table& table,
                              const store::Blob& blocks) {
  std::vector<Segments> segments = TRY(of(instance, std::vector{&table}, blocks));
  return std::move(segments.front());
}

Result<std::vector<Segments>> Segments::of(const Instance& instance,
                                           const std::vector<const Table*>& tables,
                                           const store::Blob& blocks) {
  std::vector<Segments> segments(tables.size());
  std::vector<std::string> queries;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    // The pragma cannot be given such a name; then every column counts as changed.
    if (contains(tables[i]->sql_name(), "\"\"")) continue;
    queries.push_back(fmt::format("SELECT {} AS owner, * FROM pragma_storage_info({})", i,
                                  literal(tables[i]->sql_name())));
  }
  if (queries.empty()) return segments;
  const auto block_size = static_cast<std::uint64_t>(integer_in(
      TRY(instance.value("SELECT block_size FROM pragma_database_size() WHERE database_name = " +
                         literal(tables.front()->database)))));
  const auto add = [&](const Row& row) -> Result<void> {
    std::vector<Group>& groups =
        segments.at(static_cast<std::size_t>(integer_in(row[6]))).columns_[text_in(row[0])];
    groups.resize(static_cast<std::size_t>(integer_in(row[1])) + 1);
    Group& group = groups.back();
    group.rows += integer_in(row[3]);
    group.unknown = group.unknown || integer_in(row[2]) != 0;
    Encoder content;
    content.text(text_in(row[5])).text(text_in(row[4])).number(block_size);
    if (const std::int64_t block = integer_in(row[4]); block >= 0) {
      const std::size_t chunk = static_cast<std::uint64_t>(block) * block_size / blocks.chunk_size;
      if (chunk < blocks.chunks.size()) content.raw(blocks.chunks[chunk].view());
      group.unknown = group.unknown || chunk >= blocks.chunks.size();
    }
    group.content += content.bytes();
    return {};
  };
  TRY(instance.for_each(fmt::format(kSegments, join(queries, " UNION ALL ")), add));
  return segments;
}

std::int64_t Segments::same_until(const std::string& column, const Segments& other,
                                  const std::string& other_column) const {
  const auto ours = columns_.find(column);
  const auto theirs = other.columns_.find(other_column);
  if (ours == columns_.end() || theirs == other.columns_.end()) return 0;
  std::int64_t rows = 0;
  for (std::size_t i = 0; i < std::min(ours->second.size(), theirs->second.size()); ++i) {
    const Group& a = ours->second[i];
    const Group& b = theirs->second[i];
    if (a.unknown || b.unknown || a.content != b.content) break;
    rows += a.rows;
  }
  return rows;
}

}  // namespace agents::engines::duckdb
