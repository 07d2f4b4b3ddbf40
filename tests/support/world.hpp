#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/workspace.hpp"
#include "support/matchers.hpp"

namespace agents::test {

namespace fs = std::filesystem;

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

// A throwaway folder with its own state folder, and other programs to work on it. Paths are
// relative to it.
class World {
 public:
  World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] fs::path path(std::string_view relative = ".") const;
  [[nodiscard]] const Workspace& workspace() const { return *workspace_; }
  [[nodiscard]] ResourceHandle resource(std::string_view name) const;
  // Opens the workspace anew, as another process would.
  void restart();
  WorkspaceOptions options;

  // Runs bash there, with `agents` on the path and AGENTS_HOME set.
  [[nodiscard]] Finished run(const std::string& script) const;
  // The same, for what must succeed. Returns standard output.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string sh(const std::string& script) const;
  // Feeds the `sqlite3` shell.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string sql(const std::string& database, const std::string& script) const;

  // The judges of a rollback: the engine's own dump, and `find` with `sha256sum`.
  [[nodiscard]] std::string dump(const std::string& database) const;
  [[nodiscard]] std::string listing(const std::string& folder) const;

  void put(std::string_view file, std::string_view bytes) const;
  [[nodiscard]] std::string get(std::string_view file) const;
  [[nodiscard]] bool exists(std::string_view file) const;
  // Inverts the byte at `fraction` of the file's length.
  void flip_byte(const fs::path& file, double fraction) const;
  [[nodiscard]] std::vector<fs::path> packs() const;
  [[nodiscard]] std::uint64_t pack_bytes() const;

  void add(std::string type, std::string name, std::string_view at,
           std::vector<std::string> excludes = {}) const;
  void set_read_only(const std::string& name) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string checkpoint(const std::string& selector, bool automatic = false) const;
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string rollback(const std::string& id) const;
  // The changes in the checkpoint's first resource.
  [[nodiscard]] ResourceChanges changes_since(const std::string& id) const;

 private:
  fs::path outer_;
  std::optional<Workspace> workspace_;
};

class WorldTest : public testing::Test, public World {};

// Where the programs under test lie, and the checkout that they were built from.
[[nodiscard]] std::string bin_folder();
[[nodiscard]] std::string source_folder();

// Bytes that do not compress, the same for the same seed.
[[nodiscard]] std::string random_bytes(std::size_t size, unsigned seed = 1);

}  // namespace agents::test
