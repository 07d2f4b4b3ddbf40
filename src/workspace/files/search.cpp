#include "workspace/files/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/binary.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "tree/filter.hpp"
#include "workspace/files/line_pattern.hpp"
#include "workspace/files/text_files.hpp"

namespace agents::workspace {
namespace {

constexpr std::size_t kMaxLineBytes = 4'000'000;
constexpr std::size_t kExcerptBytes = 240;
constexpr std::size_t kBytesBeforeMatch = 80;
constexpr std::size_t kMaxFolderDepth = 100;
constexpr std::size_t kMaxSearchWarnings = 5;

std::string excerpt_of(std::string_view line, std::size_t match) {
  if (line.size() <= kExcerptBytes) return std::string(line);
  const std::size_t start = character_start(line, match - std::min(match, kBytesBeforeMatch));
  const std::size_t end = character_start(line, start + kExcerptBytes);
  return fmt::format("{}{}{}", start > 0 ? "…" : "", line.substr(start, end - start),
                     end < line.size() ? "…" : "");
}

// The patterns of a resource start at its root.
std::string from_root(const std::string& path) {
  std::string normal = fs::path(path).lexically_normal().relative_path();
  if (normal.ends_with('/')) normal.pop_back();
  return normal == "." ? "" : normal;
}

class Search {
 public:
  Search(const BoundResource& resource, const SearchOptions& options, const Context& context)
      : resource_(resource),
        options_(options),
        context_(context),
        filter_({.excludes = {resource.record.excludes}, .keep_git = true}) {}

  Result<SearchResult> run(std::string_view pattern) {
    pattern_ = TRY(LinePattern::compile(pattern, [this] { return check(); }));
    const Result<void> done = search_named(from_root(options_.path).empty() ? "" : options_.path);
    if (!done && out_of_time_) {
      result_.warnings.insert(
          result_.warnings.begin(),
          fmt::format("the search ran out of time in {}, and the rest was not searched; give it a "
                      "path, or a simpler pattern",
                      quote(file_)));
    } else if (!result_.more) {
      TRY(done);
    }
    if (warnings_ > kMaxSearchWarnings) {
      result_.warnings.push_back("… and " + count_of(warnings_ - kMaxSearchWarnings, "more path") +
                                 " like these");
    }
    return std::move(result_);
  }

 private:
  Result<void> check() {
    out_of_time_ = std::chrono::steady_clock::now() > deadline_;
    if (out_of_time_) return fail(ErrorCode::kTimeout, "the time is up");
    return context_.check();
  }

  void warn(std::string warning) {
    if (++warnings_ <= kMaxSearchWarnings) result_.warnings.push_back(std::move(warning));
  }

  // What the caller names is searched even if it is excluded.
  Result<void> search_named(const std::string& path) {
    if (!path.empty() && !path.ends_with('/')) {
      Result<void> searched = search_file(path);
      if (searched && binary_) warn(quote(path) + " is not text, and was not searched");
      // These are what a handler says of a folder.
      if (searched || ended_ ||
          (searched.error().code != ErrorCode::kInvalidArgument &&
           searched.error().code != ErrorCode::kNotFound)) {
        return searched;
      }
      const auto children = resource_.handler->list_details(path, context_);
      return children ? search_children(path, *children, 0) : searched;
    }
    return search_children(path, TRY(resource_.handler->list_details(path, context_)), 0);
  }

  Result<void> search_children(const std::string& folder, const std::vector<Child>& children,
                               std::size_t depth) {
    // Only links and devices lack both, unless the handler tells nothing about any child.
    const auto is_known = [](const Child& child) { return child.is_folder || child.size; };
    const bool tells = depth > 0 || std::ranges::any_of(children, is_known);
    for (const Child& child : children) {
      const std::string path =
          folder + (folder.empty() || folder.ends_with('/') ? "" : "/") + child.name;
      if ((tells && !is_known(child)) || child.size == 0U ||
          filter_.leaves_out(from_root(path), child.is_folder)) {
        continue;
      }
      TRY(check());
      const Result<void> searched =
          child.is_folder ? search_folder(path, depth) : search_file(path);
      if (searched) continue;
      if (ended_ || out_of_time_ || !context_.check()) return searched;
      // It is hidden, or has just been removed.
      const ErrorCode code = searched.error().code;
      if (code != ErrorCode::kPermissionDenied && code != ErrorCode::kNotFound) {
        warn(fmt::format("{} was not searched: {}", quote(path), searched.error().message));
      }
    }
    return {};
  }

  Result<void> search_folder(const std::string& path, std::size_t depth) {
    if (depth >= kMaxFolderDepth) return fail(ErrorCode::kUnsupported, "it lies too deep");
    return search_children(path, TRY(resource_.handler->list_details(path, context_)), depth + 1);
  }

  Result<void> search_file(const std::string& path) {
    file_ = path;
    line_ = 0;
    pending_.clear();
    sniffed_ = binary_ = false;
    const auto take = [this](std::string_view bytes) {
      pending_ += bytes;
      return sniffed_ || pending_.size() >= kSniffedBytes ? search_pending(false) : Result<void>();
    };
    const Result<void> searched = read_text(resource_, path, take, context_).and_then([this] {
      return search_pending(true);
    });
    return binary_ ? Result<void>() : searched;
  }

  // Its whole lines, and at the file's end the rest too.
  Result<void> search_pending(bool at_end) {
    constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
    std::string_view rest = pending_;
    if (!std::exchange(sniffed_, true)) {
      binary_ = binary_kind(rest).has_value();
      if (binary_) return fail(ErrorCode::kCancelled, "it is not text");
      if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
    }
    while (contains(rest, '\n') || (at_end && !rest.empty())) {
      std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (Result<void> searched = search_line(line); !searched) {
        ended_ = true;
        return searched;
      }
    }
    if (rest.size() > kMaxLineBytes) {
      return fail(ErrorCode::kUnsupported,
                  fmt::format("line {} is longer than {}", line_ + 1, human_size(kMaxLineBytes)));
    }
    pending_.erase(0, pending_.size() - rest.size());
    Result<void> checked = check();
    ended_ = !checked;
    return checked;
  }

  Result<void> search_line(std::string_view line) {
    ++line_;
    const std::optional<std::size_t> match = TRY(pattern_->find_in(line));
    if (!match || found_++ < options_.skip) return {};
    result_.more = result_.matches.size() >= options_.max_matches;
    if (result_.more) return fail(ErrorCode::kCancelled, "there are enough matches");
    result_.matches.push_back({file_, line_, excerpt_of(line, *match)});
    return {};
  }

  const BoundResource& resource_;
  const SearchOptions& options_;
  const Context& context_;
  tree::Filter filter_;
  std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + options_.time_limit;
  std::optional<LinePattern> pattern_;

  SearchResult result_;
  std::uint64_t found_ = 0;
  std::uint64_t warnings_ = 0;
  bool ended_ = false;  // The error that is on its way up ends the whole search.
  bool out_of_time_ = false;

  std::string file_;
  std::uint64_t line_ = 0;
  std::string pending_;  // Of the file, what is read and not yet searched.
  bool sniffed_ = false;
  bool binary_ = false;
};

}  // namespace

Result<SearchResult> search_files(const BoundResource& resource, std::string_view pattern,
                                  const SearchOptions& options, const Context& context) {
  if (resource.as<Queryable>() != nullptr) {
    return fail(ErrorCode::kUnsupported, "it is a database, and has no files", {},
                "find rows with a query");
  }
  context.begin("Searching " + resource.record.name, 0);
  return Search(resource, options, context).run(pattern);
}

}  // namespace agents::workspace
