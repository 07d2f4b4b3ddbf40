#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

// The file of records that the catalog can be rebuilt from. It grows at its end, or is replaced as
// a whole. docs/internals/store.md describes its bytes.
namespace agents::catalog {

// The end of a commit. The checksum there tells one ledger from another.
struct LedgerPosition {
  std::int64_t serial = 0;  // Grows with each commit.
  std::uint64_t size = 0;
  std::int64_t checksum = 0;

  bool operator==(const LedgerPosition&) const = default;
};

using RecordSink = std::function<Result<void>(std::string_view record)>;
using RecordSource = std::function<Result<void>(const RecordSink&)>;

struct LedgerSurvey {
  LedgerPosition sound;     // The last commit before any damage.
  std::int64_t newest = 0;  // The serial of the last commit that can be read at all.
  bool is_whole = false;    // Nothing follows `sound`.
};

class Ledger {
 public:
  // One that is absent reads as empty.
  static Result<Ledger> open(const fs::path& path, bool read_only);
  // Puts a new one in its place, in one durable step, which holds what `source` gives.
  static Result<LedgerPosition> replace(const fs::path& path, std::int64_t serial,
                                        const RecordSource& source);

  // Whether it starts as those of this release do.
  Result<bool> has_our_format() const;
  Result<std::uint64_t> size() const;
  Result<bool> passes(const LedgerPosition& position) const;
  Result<bool> ends_at(const LedgerPosition& position) const;

  // Gives `sink` the intact records between two places, those after any damage too.
  Result<LedgerSurvey> read(const LedgerPosition& from, std::uint64_t to,
                            const RecordSink& sink) const;

  // Adds one commit where it ends, and syncs it.
  Result<LedgerPosition> append(const LedgerPosition& end, const RecordSource& source) const;
  Result<void> cut(std::uint64_t size) const;

 private:
  explicit Ledger(File file) : file_(std::move(file)) {}

  File file_;
};

}  // namespace agents::catalog
