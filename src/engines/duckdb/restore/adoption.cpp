#include "engines/duckdb/restore/adoption.hpp"

#include "base/errors.hpp"
#include "base/streams.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"
#include "engines/duckdb/checkpoint/snapshot.hpp"

namespace agents::engines::duckdb {

Result<Manifest> adopt(const Manifest& state, const Adoption& adoption, const Job& job) {
  const Snapshot found = TRY(load_snapshot(state, job.store));
  Snapshot snapshot{.condition = found.condition,
                    .metadata = found.metadata,
                    .headers = found.headers,
                    .blocks = found.blocks,
                    .logs = found.logs};
  adoption.take_over(snapshot.metadata.permissions, snapshot.metadata.attributes);
  if (snapshot.headers.size > kHeadersSize) return not_genuine("DuckDB's headers are too long");
  if (snapshot.condition == Condition::kPresent) {
    // For a file of another kind, DuckDB would look for an extension.
    std::string headers;
    TRY(store::stream_blob(snapshot.headers, append_to(headers), job));
    if (headers.size() < kHeadersSize || !headers.substr(0, kSignatureSize).ends_with("DUCK")) {
      return not_genuine("a DuckDB database lacks its signature");
    }
  }
  TRY(adoption.check(snapshot.headers, job));
  TRY(adoption.check(snapshot.blocks, job));
  for (const auto& [ending, log] : snapshot.logs) TRY(adoption.check(log, job));
  Manifest adopted = TRY(save_snapshot(snapshot, job.store));
  adopted.not_covered = state.not_covered;
  return adopted;
}

}  // namespace agents::engines::duckdb
