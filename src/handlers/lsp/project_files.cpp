#include "handlers/lsp/project_files.hpp"

#include <algorithm>
#include <ctime>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/directory/file_operations.hpp"
#include "tree/filter.hpp"

namespace agents::lsp {
namespace {

using handlers::ConfinedPath;
using handlers::Use;

constexpr std::size_t kMaxSourceBytes = std::size_t{8} << 20U;
// The coarsest clock of a file system.
constexpr std::time_t kRecentSeconds = 2;

struct Walk {
  const fs::path& root;
  const HandlerConfig& config;
  const Context& context;
  tree::Filter filter{Scope{.excludes = {config.excludes}}};
  std::time_t started = std::time(nullptr);
  ProjectFiles::Entries entries;
  std::vector<std::pair<std::string, bool>> waiting;  // Folders, and whether they are searched.

  bool is_secret(const std::string& path) const {
    return std::ranges::any_of(config.guarded, [&](const GuardedPath& guard) {
      return !guard.readable && guard.path == root / path;
    });
  }

  // Without recursion, and with two folders open however deep they lie.
  Result<void> run(const File& top) {
    TRY(visit(top, "", true));
    while (!waiting.empty()) {
      const auto [at, searched] = std::move(waiting.back());
      waiting.pop_back();
      if (const auto folder = top.open_child(at, O_RDONLY | O_DIRECTORY)) {
        TRY(visit(*folder, at, searched));
      }
    }
    return {};
  }

  Result<void> visit(const File& folder, const std::string& at, bool searched) {
    TRY(context.check());
    for (const std::string& name : TRY(folder.list())) {
      const std::string path = tree::child_path(at, name);
      const std::optional<Stat> status = examine(folder, name).value_or(std::nullopt);
      if (!status || name == ".git" || is_secret(path)) continue;
      const bool is_folder = S_ISDIR(status->st_mode);
      const bool own = searched && !filter.leaves_out(path, is_folder);
      if (!is_folder) {
        entries[path] = {.stamp = tree::Stamp::of(*status),
                         .recent = status->st_ctime >= started - kRecentSeconds,
                         .searched = own && S_ISREG(status->st_mode)};
      } else {
        waiting.emplace_back(path, own && !name.starts_with('.') && name != "node_modules");
      }
    }
    return {};
  }
};

}  // namespace

Result<ProjectFiles> ProjectFiles::scan(const fs::path& root, const HandlerConfig& config,
                                        const Context& context) {
  Walk walk{.root = root, .config = config, .context = context};
  TRY(walk.run(TRY(open_folder(root))));
  ProjectFiles files;
  files.root_ = root;
  files.guarded_ = config.guarded;
  files.entries_ = std::move(walk.entries);
  return files;
}

Result<std::string> ProjectFiles::name_of(const fs::path& path) const {
  return TRY(ConfinedPath::resolve(root_, path.native(), Use::kRead, guarded_)).relative();
}

Result<SourceText> ProjectFiles::read(std::string_view file) const {
  std::string bytes;
  const auto append = [&](std::string_view piece) -> Result<void> {
    bytes += piece;
    if (bytes.size() <= kMaxSourceBytes && !contains(piece, '\0')) return {};
    return fail(ErrorCode::kUnsupported, quote(file) + " is not source text",
                "it is binary, or larger than " + human_size(kMaxSourceBytes));
  };
  TRY(read_bytes(TRY(ConfinedPath::resolve(root_, file, Use::kRead, guarded_)), append, {}));
  return SourceText(std::move(bytes));
}

}  // namespace agents::lsp
