#include "engines/duckdb/checkpoint/repair.hpp"

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"
#include "engines/duckdb/checkpoint/stored_state.hpp"

namespace agents::engines::duckdb {
namespace {

constexpr const char* kRemains = "remains";

constexpr std::string_view kBlocksOfTable = R"sql(
  SELECT DISTINCT unnest([block_id] || coalesce(additional_block_ids, []))
  FROM pragma_storage_info({})
)sql";

class BlockRepair final : public Repair {
 public:
  BlockRepair(DamageTest is_damaged, fs::path scratch, const Job& job)
      : is_damaged_(std::move(is_damaged)), scratch_(std::move(scratch)), job_(job) {}

  Result<std::vector<std::string>> damaged_parts(const Manifest& state) override {
    Snapshot snapshot = TRY(load_snapshot(state, job_.store));
    std::vector<std::string> parts;
    if (snapshot.condition != Condition::kPresent || has_lost(snapshot.headers)) return parts;
    const bool lost_log =
        std::ranges::any_of(snapshot.logs, [&](const auto& log) { return has_lost(log.second); });
    if (lost_log) snapshot.logs.clear();
    if (has_lost(snapshot.blocks)) {
      if (!c::load()) return parts;
      auto tables = damaged_tables(snapshot);
      if (!tables && is_engines_failure(tables.error()) && !snapshot.logs.empty()) {
        snapshot.logs.clear();  // Replaying them may need a lost block.
        tables = damaged_tables(snapshot);
      }
      if (!tables && is_engines_failure(tables.error())) return parts;
      parts = TRY(std::move(tables));
      if (parts.empty()) parts.emplace_back("blocks that hold no table's rows");
    }
    if (lost_log) parts.emplace_back("the changes in the write-ahead log");
    return parts;
  }

 private:
  bool has_lost(const store::Blob& blob) const {
    return std::ranges::any_of(blob.chunks, is_damaged_);
  }

  // DuckDB takes zeros for a block whose checksum is wrong.
  Result<void> write_remains(const fs::path& path, std::uint64_t offset, const store::Blob& blob,
                             const store::Blob& present) const {
    if (blob.chunk_size > kMaxBlockSize) return fail(ErrorCode::kDamaged, "a blob is malformed");
    const File file = TRY(File::open(path, O_WRONLY | O_CREAT));
    for (std::size_t i = 0; i < blob.chunks.size(); ++i) {
      if (blob.shares_chunk(present, i)) continue;
      TRY(job_.context.check());
      const std::uint64_t start = i * blob.chunk_size;
      std::string bytes(std::min<std::uint64_t>(blob.chunk_size, blob.size - start), '\0');
      if (!is_damaged_(blob.chunks[i])) bytes = TRY(job_.store.get(blob.chunks[i]));
      TRY(file.write_at(offset + start, bytes));
    }
    return {};
  }

  // One copy serves all states, so each costs only the blocks in which it differs from the last.
  Result<void> lay_out(const Snapshot& snapshot) {
    if (!folder_) folder_.emplace(TRY(TemporaryFolder::create(scratch_)));
    const fs::path path = folder_->path() / kRemains;
    TRY(write_remains(path, 0, snapshot.headers, {}));
    TRY(write_remains(path, kHeadersSize, snapshot.blocks, std::exchange(written_, {})));
    written_ = snapshot.blocks;
    for (const std::string_view ending : kLogs) {
      TRY(remove_recursively(TRY(open_folder(folder_->path())), kRemains + std::string(ending)));
    }
    for (const auto& [ending, log] : snapshot.logs) {
      TRY(write_remains(path.native() + ending, 0, log, {}));
    }
    return {};
  }

  Result<std::vector<std::string>> damaged_tables(const Snapshot& snapshot) {
    TRY(lay_out(snapshot));
    const Instance instance = TRY(Instance::open({}, scratch_, {{"threads", "1"}}));
    const std::string folder = folder_->path();
    TRY(instance.run(fmt::format(
        "SET allowed_directories = [{}]; SET enable_external_access = false", literal(folder))));
    TRY(instance.run(
        fmt::format("ATTACH {} AS {} (READ_ONLY)", literal(folder + "/" + kRemains), kRemains)));
    const auto block_size = static_cast<std::uint64_t>(integer_in(
        TRY(instance.value("SELECT block_size FROM pragma_database_size() WHERE database_name = " +
                           literal(kRemains)))));
    const auto is_lost = [&](const Row& row) {
      const std::int64_t block = integer_in(row[0]);
      const std::size_t chunk =
          static_cast<std::uint64_t>(block) * block_size / written_.chunk_size;
      return block >= 0 && chunk < written_.chunks.size() && is_damaged_(written_.chunks[chunk]);
    };
    std::vector<std::string> names;
    for (const Table& table : TRY(list_tables({instance, kRemains}))) {
      if (!table.holds_rows()) continue;
      TRY(job_.context.check());
      // The pragma cannot be given a name with a quote in it, so such a table is read.
      const auto blocks =
          instance.all(contains(table.sql_name(), "\"\"")
                           ? fmt::format("SELECT -1, max(hash(t)) FROM {} t", table.sql_name())
                           : fmt::format(kBlocksOfTable, literal(table.sql_name())));
      if (!blocks && !is_engines_failure(blocks.error())) return Failure(blocks.error());
      if (!blocks || std::ranges::any_of(*blocks, is_lost)) names.push_back(table.info.name);
    }
    return names;
  }

  DamageTest is_damaged_;
  fs::path scratch_;
  Job job_;
  std::optional<TemporaryFolder> folder_;
  store::Blob written_;  // The blocks that the copy in it has.
};

}  // namespace

std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const fs::path& scratch,
                                     const Job& job) {
  return std::make_unique<BlockRepair>(std::move(is_damaged), scratch, job);
}

}  // namespace agents::engines::duckdb
