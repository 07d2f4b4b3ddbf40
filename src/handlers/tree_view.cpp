#include "handlers/tree_view.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/directory/confined_path.hpp"
#include "handlers/view.hpp"
#include "tree/content.hpp"
#include "tree/databases.hpp"
#include "tree/hard_links.hpp"
#include "tree/hidden_paths.hpp"
#include "tree/stored_paths.hpp"

namespace agents::handlers {
namespace {

using Found = tree::StoredPaths::Found;

Child as_child(const tree::Entry& entry, std::string name) {
  Child child{std::move(name), tree::is_folder(&entry)};
  if (entry.kind == tree::Entry::Kind::kFile || entry.kind == tree::Entry::Kind::kDatabase) {
    child.size = entry.size;
  }
  return child;
}

class TreeView final : public View {
 public:
  TreeView(TreeSite site, tree::Entry top, tree::HardLinks hard_links, const Job& job)
      : site_(std::move(site)),
        is_one_file_(!tree::is_folder(&top)),
        paths_(std::move(top), site_.root, job.store),
        hard_links_(std::move(hard_links)),
        job_(job) {
    // What is guarded may have been a link then.
    for (GuardedPath guard : std::vector(site_.guarded)) {
      guard.path = paths_.resolve(guard.path).value_or(guard.path);
      if (is_within(guard.path, site_.root)) site_.guarded.push_back(std::move(guard));
    }
  }

  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& /*context*/) override {
    const Found file = TRY(find(path));
    TRY(check_shown(path, file.path));
    if (file.entry.kind == tree::Entry::Kind::kFile) {
      return tree::stream_content(file.entry, sink, job_);
    }
    if (file.entry.kind == tree::Entry::Kind::kDatabase) {
      return TRY(tree::engine_of(file.entry))
          ->file_format()
          ->read_captured(tree::manifest_of(file.entry), sink, job_);
    }
    return fail(ErrorCode::kInvalidArgument, shown(file.path) + " was a folder", {},
                "name a file" + see(Action::kList));
  }

  Result<std::vector<Child>> list_details(std::string_view path,
                                          const Context& /*context*/) override {
    const Found found = TRY(find(path));
    if (!tree::is_folder(&found.entry)) {
      return std::vector{as_child(found.entry, found.path.filename())};
    }
    std::vector<Child> children;
    for (const tree::Entry& entry : *TRY(paths_.children(found.entry))) {
      children.push_back(as_child(entry, entry.name));
    }
    return children;
  }

 private:
  std::string shown(const fs::path& path) const {
    return quote(path == site_.root && path.has_filename() ? path.filename().native()
                                                           : paths_.relative(path));
  }

  fs::path absolute(std::string_view typed) const {
    const bool is_root = typed == "/" || (is_one_file_ && typed == site_.root.filename().native());
    return is_root ? site_.root : site_.root / typed;
  }

  Result<Found> find(std::string_view typed) {
    if (contains(typed, '\0')) {
      return fail(ErrorCode::kInvalidArgument, "a path cannot hold a NUL byte");
    }
    const fs::path path = TRY(paths_.resolve(absolute(typed)));
    if (!is_within(path, site_.root)) {
      return fail(ErrorCode::kPermissionDenied, quote(typed) + " leads out of the resource", {},
                  "give a path inside it, relative to its root");
    }
    TRY(check_guards(path, typed, Use::kRead, site_.guarded));
    Found found = TRY(paths_.nearest(path));
    if (!found.entry.is_captured()) return not_held(found);
    if (found.path == path) return found;
    std::vector<std::string> siblings;
    if (tree::is_folder(&found.entry) && found.path == path.parent_path()) {
      for (const tree::Entry& entry : *TRY(paths_.children(found.entry))) {
        siblings.push_back(entry.name);
      }
    }
    return absent_then(shown(path), respell(path.filename().native(), siblings, {}));
  }

  Failure not_held(const Found& found) const {
    const std::string path = paths_.relative(found.path);
    if (std::ranges::count(job_.scope.left_out, path) == 0) {
      return left_out_then(path, found.entry.why_not_captured());
    }
    return fail(ErrorCode::kNotFound, quote(path) + " has checkpoints of its own", {},
                "name the resource that it is" + see(Action::kListResources));
  }

  // The file goes by each name that it had then, and by where its path leads now.
  Result<void> check_shown(std::string_view typed, const fs::path& file) {
    std::vector<fs::path> names = {file, absolute(typed).lexically_normal()};
    for (const std::string& name : links_.names_of(paths_.relative(file))) {
      names.push_back(site_.root / name);
    }
    if (site_.is_on_this_machine) names.push_back(resolve_links(file).value_or(file));
    for (const fs::path& name : names) TRY(check_guards(name, typed, Use::kRead, site_.guarded));
    if (site_.hidden.empty()) return {};
    for (const fs::path& name : names) {
      if (TRY(is_hidden(name)))
        return tree::refuse_hidden(typed.empty() ? file.filename().native() : typed);
    }
    return {};
  }

  Result<bool> is_hidden(const fs::path& file) {
    if (is_one_file_) return hidden_.hides(site_.root.filename().native());
    if (!is_within(file, site_.root)) return false;
    const std::string path = paths_.relative(file);
    if (site_.is_on_this_machine ? hidden_.hides_file(site_.root, path) : hidden_.hides(path))
      return true;
    if (!hidden_targets_) hidden_targets_ = TRY(targets_of_hidden_links());
    return std::ranges::any_of(*hidden_targets_,
                               [&](const fs::path& target) { return is_within(file, target); });
  }

  // Of those in the root folder, as in the present.
  Result<std::vector<fs::path>> targets_of_hidden_links() {
    const Found root = TRY(paths_.nearest(site_.root));
    const tree::Listing entries = *TRY(paths_.children(root.entry));
    std::vector<fs::path> targets;
    for (const tree::Entry& entry : entries) {
      if (entry.kind != tree::Entry::Kind::kSymlink || !hidden_.hides(entry.name, true)) continue;
      const fs::path link = site_.root / entry.name;
      targets.push_back(paths_.resolve(link).value_or(link));
    }
    return targets;
  }

  TreeSite site_;
  bool is_one_file_;
  tree::StoredPaths paths_;
  tree::HardLinks hard_links_;
  tree::LinkIndex links_{hard_links_};
  tree::HiddenPaths hidden_{site_.hidden};
  std::optional<std::vector<fs::path>> hidden_targets_;  // Looked up at first use.
  const Job& job_;
};

}  // namespace

Result<std::unique_ptr<ResourceHandler>> view_tree(TreeSite site, const Manifest& state,
                                                   const Job& job) {
  tree::Tree captured = TRY(tree::load_tree(state, job.store));
  if (!captured.root) return absent_then("it");
  return std::make_unique<TreeView>(std::move(site), std::move(*captured.root),
                                    std::move(captured.hard_links).value_or(tree::HardLinks()),
                                    job);
}

}  // namespace agents::handlers
