#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "agents/handler.hpp"
#include "handlers/lsp/source_text.hpp"
#include "tree/entry.hpp"

namespace agents::lsp {

// A project's files at one moment, by their paths from the root.
class ProjectFiles {
 public:
  struct Entry {
    tree::Stamp stamp;
    bool recent = false;    // It could change again and keep its stamp.
    bool searched = false;  // It is the project's own: no link, and not excluded or hidden.
  };
  using Entries = std::map<std::string, Entry>;

  // `root` has its links resolved. It leaves out `.git`, and what may not or cannot be read.
  static Result<ProjectFiles> scan(const fs::path& root, const HandlerConfig& config,
                                   const Context& context);

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] const Entries& entries() const { return entries_; }

  // The path from the root, with links resolved. Fails if it leads out, or to what is guarded.
  Result<std::string> name_of(const fs::path& path) const;
  // The file as it is now. Fails with kUnsupported if it is binary or very large.
  Result<SourceText> read(std::string_view file) const;

 private:
  fs::path root_;
  std::vector<GuardedPath> guarded_;
  Entries entries_;
};

}  // namespace agents::lsp
