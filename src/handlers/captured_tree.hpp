#pragma once

#include "agents/cloneable.hpp"
#include "base/errors.hpp"
#include "handlers/stream_writable.hpp"
#include "tree/graft.hpp"
#include "tree/hard_links.hpp"

namespace agents::handlers {

// Stands in for a resource in a dry run: writes and removals change a captured tree of its files.
class CapturedTree : public StreamWritable {
 public:
  explicit CapturedTree(const Job& job) : job_(job) {}

  // The state that `change` leads to from `present`.
  Result<Manifest> rehearse(const Manifest& present, const Change& change) {
    tree_ = TRY(tree::load_tree(present, job_.store));
    TRY(change(*this));
    return tree::save_tree(tree_, job_.store);
  }

 protected:
  [[nodiscard]] const Job& job() const { return job_; }

  Result<std::optional<tree::Entry>> entry_at(const std::string& path) const {
    return tree::entry_at(tree_, path, job_.store);
  }

  // Without an entry, it removes what is there.
  Result<void> set_entry(const std::string& path, std::optional<tree::Entry> entry) {
    tree_ = TRY(tree::with_grafts(tree_, {{path, std::move(entry)}}, job_.store));
    return {};
  }

  // The path, and its other hard links.
  [[nodiscard]] std::vector<std::string> names_of(const std::string& path) const {
    const auto names = tree::LinkIndex(tree_.hard_links).names_of(path);
    return names.empty() ? std::vector{path} : std::vector(names.begin(), names.end());
  }

 private:
  const Job& job_;
  tree::Tree tree_;
};

}  // namespace agents::handlers
