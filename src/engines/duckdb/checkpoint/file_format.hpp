#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/os/file.hpp"

// A database file is three headers and then blocks. Committed changes may wait in logs beside it.
namespace agents::engines::duckdb {

inline constexpr std::size_t kHeadersSize = 3 * std::size_t{4096};
// Blocks have this size unless the database was made with a smaller power of two.
inline constexpr std::size_t kMaxBlockSize = std::size_t{256} << 10U;
inline constexpr std::size_t kMinBlockSize = std::size_t{16} << 10U;

// A checksum and "DUCK". DuckDB does not open a file that starts otherwise.
inline constexpr std::size_t kSignatureSize = 12;

// The WAL, and those that exist while DuckDB folds it into the file or recovers from doing so.
inline constexpr std::array<std::string_view, 3> kLogs = {".wal", ".wal.checkpoint",
                                                          ".wal.recovery"};

// Each starts with the number of an entry's first field.
inline constexpr std::string_view kLogSignature("\x64\0", 2);

[[nodiscard]] inline bool is_database(const File& file) {
  std::array<char, kSignatureSize> start{};
  const auto status = file.status();
  return status && static_cast<std::uint64_t>(status->st_size) >= kHeadersSize &&
         file.read_at(0, start) && std::string_view(start.data(), start.size()).ends_with("DUCK");
}

}  // namespace agents::engines::duckdb
