#pragma once

#include <cstdint>
#include <string_view>

#include "agents/result.hpp"
#include "base/os/file.hpp"

namespace agents::catalog {

// The state folder and what lies where in it. docs/internals/store.md describes the format.
class Home {
 public:
  static constexpr int kFormat = 2;

  // Creates the folder on first use, upgrades an older format and refuses a newer one.
  // An empty path is the default. With `mend_format`, the ledger has the last word on the format.
  static Result<Home> open(const fs::path& path, bool mend_format = false);

  // With links resolved.
  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] fs::path catalog() const { return root_ / "catalog.db"; }
  [[nodiscard]] fs::path ledger() const { return root_ / "ledger"; }
  [[nodiscard]] fs::path store() const { return root_ / "store"; }
  [[nodiscard]] fs::path secrets() const { return root_ / "secrets"; }
  [[nodiscard]] fs::path sandboxes() const { return root_ / "sandboxes"; }
  // The system's folder for temporary files, if the state folder is read-only.
  [[nodiscard]] fs::path scratch() const;
  [[nodiscard]] fs::path upkeep() const { return root_ / "upkeep"; }
  [[nodiscard]] fs::path remotes() const { return root_ / "remotes"; }
  [[nodiscard]] fs::path reserve() const { return root_ / "reserve"; }
  [[nodiscard]] fs::path lock(std::string_view name) const { return root_ / "locks" / name; }

  // For this process, as in a coding agent's sandbox. Others may be writing to it.
  [[nodiscard]] bool is_read_only() const { return read_only_; }
  // Fails with kReadOnly.
  Result<void> require_writable() const;

  // Whether `path` is the folder itself or part of the state in it.
  [[nodiscard]] bool owns(const fs::path& path) const;

 private:
  explicit Home(fs::path root) : root_(std::move(root)) {}

  fs::path format_file() const { return root_ / "FORMAT"; }
  Result<void> initialize() const;
  Result<std::int64_t> read_format() const;
  Result<void> write_format() const;

  fs::path root_;
  bool read_only_ = false;
};

}  // namespace agents::catalog
