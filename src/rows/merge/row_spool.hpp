#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/context.hpp"
#include "base/sqlite_api.hpp"
#include "base/three.hpp"
#include "rows/long_values.hpp"

namespace agents::rows {

// Finds in fixed memory the keys under which two streams of rows differ, and a few others.
class Sieve {
 public:
  void add(std::string_view key, std::string_view content) { count(key, content, 1); }
  void subtract(std::string_view key, std::string_view content) { count(key, content, UINT64_MAX); }

  [[nodiscard]] bool may_differ(std::string_view key) const;

 private:
  static constexpr std::size_t kBuckets = std::size_t{1} << 18U;
  using Sum = std::array<std::uint64_t, 2>;

  void count(std::string_view key, std::string_view content, std::uint64_t times);

  std::vector<Sum> sums_ = std::vector<Sum>(kBuckets);
};

// Equal rows.
struct Copies {
  std::string line;
  std::uint64_t count = 1;
};

// All rows under one key.
struct RowGroup {
  std::string key;
  Three<std::vector<Copies>> rows;
};

// Brings together the rows that have the same key, in a temporary file.
class RowSpool {
 public:
  Result<void> add(std::string_view key, Role role, std::string_view line);
  // In the order of the keys' bytes.
  Result<void> for_each(const std::function<Result<void>(RowGroup&)>& visit,
                        const Context& context);

 private:
  struct Storage {
    sqlite_api::Database database;
    sqlite_api::Statement insert;
  };

  std::optional<Storage> storage_;
  LongValues long_lines_;
};

}  // namespace agents::rows
