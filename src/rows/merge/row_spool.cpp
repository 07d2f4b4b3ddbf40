#include "rows/merge/row_spool.hpp"

#include <bit>

#include "base/errors.hpp"
#include "base/hash.hpp"

namespace agents::rows {
namespace {

std::array<std::uint64_t, 2> halves_of(std::string_view text) {
  return std::bit_cast<std::array<std::uint64_t, 2>>(Fingerprint::of(text));
}

}  // namespace

bool Sieve::may_differ(std::string_view key) const {
  return sums_[halves_of(key)[0] % kBuckets] != Sum();
}

// Two keys of one bucket that swap their contents must not cancel out.
void Sieve::count(std::string_view key, std::string_view content, std::uint64_t times) {
  const Sum of_key = halves_of(key);
  const auto row =
      std::bit_cast<std::array<char, 2 * sizeof(Sum)>>(std::array{of_key, halves_of(content)});
  const Sum of_row = halves_of({row.data(), row.size()});
  Sum& sum = sums_[of_key[0] % kBuckets];
  sum[0] += times * of_row[0];
  sum[1] += times * of_row[1];
}

Result<void> RowSpool::add(std::string_view key, Role role, std::string_view line) {
  if (!storage_) {
    sqlite_api::Database database = TRY(sqlite_api::Database::open_temporary());
    TRY(
        database.run_script("PRAGMA journal_mode = OFF; PRAGMA cache_size = -16000; BEGIN;"
                            "CREATE TABLE spool (key BLOB, role INTEGER, line BLOB, ticket BLOB)"));
    sqlite_api::Statement insert = TRY(database.prepare("INSERT INTO spool VALUES (?, ?, ?, ?)"));
    storage_.emplace(Storage{std::move(database), std::move(insert)});
  }
  using sqlite_api::Blob;
  const auto side = static_cast<std::int64_t>(role);
  if (line.size() < kLongValueBytes)
    return storage_->insert.run({Blob{key}, side, Blob{line}, nullptr});
  // Its fingerprint is enough to bring equal lines together.
  const std::string ticket = TRY(long_lines_.put(line));
  const Fingerprint print = Fingerprint::of(line);
  return storage_->insert.run({Blob{key}, side, Blob{print.view()}, Blob{ticket}});
}

Result<void> RowSpool::for_each(const std::function<Result<void>(RowGroup&)>& visit,
                                const Context& context) {
  if (!storage_) return {};
  auto row =
      TRY(storage_->database.prepare("SELECT key, role, line, ticket FROM spool ORDER BY 1, 2, 3"));
  for (bool more = TRY(row.step()); more;) {
    RowGroup group{.key = row.text(0)};
    for (; more && row.view(0) == group.key; more = TRY(row.step())) {
      std::vector<Copies>& rows = group.rows[static_cast<Role>(row.integer(1))];
      Result<std::string> line =
          row.is_null(3) ? Result<std::string>(row.text(2)) : long_lines_.get(row.view(3));
      if (!line) return Failure(line.error());
      if (!rows.empty() && rows.back().line == *line) {
        ++rows.back().count;
      } else {
        rows.push_back({std::move(*line)});
      }
    }
    TRY(context.check());
    TRY(visit(group));
  }
  return {};
}

}  // namespace agents::rows
