#pragma once

#include <string>

#include "tree/restore/rewrite.hpp"

namespace agents::tree {

// The change of one path that is no folder. A file is replaced by a rename, unless another program
// is writing it. The arguments must outlive the object.
class FileRewrite {
 public:
  FileRewrite(const File& folder, const std::string& name, const Difference& change,
              const RewriteRun& run, bool sync)
      : folder_(folder), name_(name), change_(change), run_(run), sync_(sync) {}

  // Of what has no counterpart of its kind in the goal.
  Result<void> remove();
  Result<void> fill();
  // `source` is relative to the root. Where it cannot be linked, the path gets a copy.
  Result<void> link_to(const std::string& source);

 private:
  // What is at the path, once remove() has run.
  const Entry* present() const { return change_.same_kind() ? change_.before.get() : nullptr; }
  Restore* lock() const;
  void unlock() const;

  // Of what is to go: whether a program has it open for writing, or has written since the capture.
  Result<bool> is_being_written() const;
  Result<void> fill_file();
  Result<bool> fill_in_place();
  Result<void> fill_symlink();
  Result<void> fill_database();
  Result<void> set_metadata(const File& file) const;
  // Whether the path holds nothing, or what was captured of it.
  Result<bool> is_as_captured(const Entry* captured) const;
  Result<void> check_as_captured(const Entry* captured) const;

  const File& folder_;
  const std::string& name_;
  const Difference& change_;
  const RewriteRun& run_;
  bool sync_;
};

[[nodiscard]] Failure changed_meanwhile(const File& folder, const std::string& name);

}  // namespace agents::tree
