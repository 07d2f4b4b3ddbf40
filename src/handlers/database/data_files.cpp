#include "handlers/database/data_files.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/patterns.hpp"
#include "base/text.hpp"
#include "tree/filter.hpp"

namespace agents::handlers {
namespace {

// Not JSON: DuckDB can write a profile over any such file that it may read.
constexpr std::array kDataEndings = {".csv", ".tsv", ".parquet"};
constexpr std::array kCompressedEndings = {".gz", ".zst"};
constexpr std::size_t kMaxGlobbedFiles = 20'000;
constexpr std::size_t kMaxGlobbedEntries = 500'000;

// The innermost one; null if there is none.
const ReadableFolder* folder_around(const fs::path& path, const HandlerConfig& config) {
  const ReadableFolder* found = nullptr;
  for (const ReadableFolder& folder : config.readable) {
    if (folder.path.empty() || !is_within(path, folder.path)) continue;
    if (found == nullptr || is_within(folder.path, found->path)) found = &folder;
  }
  return found;
}

// Each folder around it has a say, but only below the innermost: that one was selected itself.
bool is_shown(const fs::path& file, const HandlerConfig& config) {
  const ReadableFolder* innermost = folder_around(file, config);
  if (innermost == nullptr) return false;
  return std::ranges::none_of(config.readable, [&](const ReadableFolder& folder) {
    if (folder.hidden.empty() || !is_within(file, folder.path)) return false;
    if (file == folder.path) return true;
    const tree::Filter filter({.excludes = {folder.hidden}});
    for (fs::path path = file; path == file || !is_within(innermost->path, path);
         path = path.parent_path()) {
      if (filter.leaves_out(path.lexically_relative(folder.path).native(), path != file)) {
        return true;
      }
    }
    return false;
  });
}

bool may_read(const fs::path& path, const HandlerConfig& config) {
  const Result<fs::path> target = resolve_links(path);
  const Result<fs::path> parent = resolve_links(path.parent_path());
  std::error_code ignored;
  return target && parent && fs::is_regular_file(*target, ignored) &&
         names_data_file(target->native()) && is_shown(*target, config) &&
         is_shown(*parent / path.filename(), config);
}

bool has_wildcard(const fs::path& part) {
  return part.native().find_first_of("*?[") != std::string::npos;
}

// Expands a glob as DuckDB does: `**` follows no link, and `*` also matches a leading dot.
class Glob {
 public:
  Glob(const HandlerConfig& config, const Context& context) : config_(config), context_(context) {}

  // Empty if it meets a file that may not be read, or too many.
  std::vector<fs::path> expand(const fs::path& pattern) {
    const std::vector<fs::path> parts(pattern.begin(), pattern.end());
    // DuckDB would take "*/.." out of the pattern, and allow whatever that leaves.
    const auto wildcard = std::ranges::find_if(parts, has_wildcard);
    if (contains(pattern.native(), '\0') || std::find(wildcard, parts.end(), "..") != parts.end() ||
        !descend({}, parts)) {
      files_.clear();
    }
    return std::move(files_);
  }

 private:
  bool descend(const fs::path& path, std::span<const fs::path> parts) {
    std::error_code ignored;
    if (parts.empty()) {
      if (fs::is_directory(path, ignored) || !fs::exists(path, ignored)) return true;
      files_.push_back(path);
      return files_.size() <= kMaxGlobbedFiles && may_read(path, config_);
    }
    const fs::path& part = parts.front();
    if (!has_wildcard(part) || fs::exists(path / part, ignored)) {
      return descend(path / part, parts.subspan(1));
    }
    if (!fs::is_directory(path, ignored)) return true;
    if (folder_around(resolve_links(path).value_or("/"), config_) == nullptr) return false;
    return (part != "**" || descend(path, parts.subspan(1))) && descend_into_matches(path, parts);
  }

  bool descend_into_matches(const fs::path& folder, std::span<const fs::path> parts) {
    const bool any_depth = parts.front() == "**";
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (++entries_ > kMaxGlobbedEntries || !context_.check()) return false;
      if (any_depth && entry.is_directory(ignored) && !entry.is_symlink(ignored)) {
        if (!descend(entry.path(), parts)) return false;
      } else if ((!any_depth || parts.size() == 1) &&
                 glob_matches(parts.front(), entry.path().filename()) &&
                 !descend(entry.path(), parts.subspan(1))) {
        return false;
      }
    }
    return true;
  }

  const HandlerConfig& config_;
  const Context& context_;
  std::vector<fs::path> files_;
  std::size_t entries_ = 0;
};

// Where the path leads if it starts in the folder, or above it by `names_above`.
fs::path from_folder(const fs::path& folder, const fs::path& typed, std::size_t names_above) {
  const std::vector<fs::path> parts(typed.begin(), typed.end());
  if (names_above > 0 &&
      (parts.size() < names_above || parts[names_above - 1] != folder.filename())) {
    return {};
  }
  fs::path path = folder;
  for (const fs::path& part : std::span(parts).subspan(names_above)) path /= part;
  return path;
}

// A stored name must outlast the sandboxes, which lie in the state folder.
bool may_search(const ReadableFolder& folder, const HandlerConfig& config, bool stored) {
  return !stored || !is_within(folder.path, config.scratch.parent_path());
}

}  // namespace

bool names_data_file(std::string_view name) {
  constexpr std::size_t kLongestEnding = 12;
  const std::string lower =
      to_lower(name.substr(name.size() - std::min(name.size(), kLongestEnding)));
  std::string_view end = lower;
  for (const std::string_view ending : kCompressedEndings) {
    if (end.ends_with(ending)) end.remove_suffix(ending.size());
  }
  return std::ranges::any_of(kDataEndings, [&](const char* each) { return end.ends_with(each); });
}

DataFiles data_files_here(const HandlerConfig& config, const std::string& typed,
                          const Context& context) {
  std::error_code ignored;
  fs::path pattern = fs::absolute(typed, ignored);
  if (pattern.empty() || typed.starts_with('~')) return {};
  std::vector<fs::path> files = Glob(config, context).expand(pattern);
  return {std::move(pattern), std::move(files)};
}

Result<DataFiles> find_data_files(const HandlerConfig& config, const std::string& typed,
                                  bool stored, const Context& context) {
  DataFiles here = data_files_here(config, typed, context);
  if (typed.starts_with('/') || (stored && !here.files.empty())) return here;
  const fs::path relative = fs::path(typed).lexically_normal();
  DataFiles found;
  for (std::size_t above = 0; above <= 2 && found.files.empty(); ++above) {
    for (const ReadableFolder& folder : config.readable) {
      if (folder.path.empty() && (!stored || &folder == config.readable.data())) break;
      const fs::path pattern = from_folder(folder.path, relative, above);
      if (!pattern.is_absolute() || pattern == found.pattern || !may_search(folder, config, stored))
        continue;
      std::vector<fs::path> files = Glob(config, context).expand(pattern);
      if (files.empty()) continue;
      if (!found.files.empty()) {
        return fail(ErrorCode::kAmbiguous, quote(typed) + " is in more than one folder", {},
                    "write " + quote(found.pattern.native()) + " or " + quote(pattern.native()));
      }
      found = {pattern, std::move(files)};
    }
  }
  const bool is_here = found.files.empty() || found.pattern == here.pattern.lexically_normal();
  return is_here && !here.files.empty() ? here : found;
}

}  // namespace agents::handlers
