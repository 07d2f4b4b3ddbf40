#include "tree/compare/data_files.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engines/duckdb/data_files/compare.hpp"
#include "tree/content.hpp"

namespace agents::tree {

Result<void> DataFileDiffs::add_to(FileChange& change, const Entry& before, const Entry& after) {
  using engines::duckdb::DataFormat;
  constexpr int kMostDataFiles = 100;
  constexpr std::uint64_t kLargestDataFile = std::uint64_t{1} << 30U;
  const std::filesystem::path path = change.path;
  const std::string ending = to_lower(path.extension().native());
  const bool is_parquet = ending == ".parquet";
  if ((!is_parquet && ending != ".csv" && ending != ".tsv") || limits_.max_rows == 0 ||
      std::max(before.size, after.size) > kLargestDataFile || compared_++ >= kMostDataFiles) {
    return {};
  }
  const auto bytes_of = [this](const Entry& file) {
    return [&](const ByteSink& sink) { return stream_content(file, sink, job_); };
  };
  auto changes =
      compare_data_files(is_parquet ? DataFormat::kParquet : DataFormat::kCsv, path.filename(),
                         bytes_of(before), bytes_of(after), limits_.max_rows, job_.context);
  if (!changes) change.details.emplace_back("DuckDB cannot compare it as a table");
  if (changes && changes->empty()) change.details.emplace_back("the same rows");
  if (changes) change.data = std::move(*changes);
  return job_.context.check();
}

}  // namespace agents::tree
