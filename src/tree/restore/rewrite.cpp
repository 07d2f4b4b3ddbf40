#include "tree/restore/rewrite.hpp"

#include <unistd.h>

#include <mutex>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/os/folder.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "tree/restore/rewrite_file.hpp"

namespace agents::tree {
namespace {

// Beyond this many paths, one sync of the file system is cheaper than a sync of each.
constexpr std::size_t kMaxSeparateSyncs = 64;

class Rewrite {
 public:
  Rewrite(const RewriteRun& run, bool sync_each) : run_(run), sync_each_(sync_each) {}

  Result<void> run(const Difference& plan) {
    const fs::path& root = run_.root.path;
    TRY(make_folders(root.parent_path()));
    Folder parent(TRY(File::open(root.parent_path(), kReferenceOnly | O_DIRECTORY)));
    TRY(clear(parent, root.filename(), plan));
    TRY(fill(parent, root.filename(), plan));
    if (run_.linking.is_needed()) TRY(link(parent, root.filename(), plan));
    // The parent may be one that this user can pass through but not read.
    if (const auto readable = open_folder(root.parent_path())) TRY(make_durable(*readable));
    for (const auto& [device, folder] : file_systems_) TRY(sync_file_system(folder));
    return {};
  }

 private:
  using Step = Result<void> (Rewrite::*)(Folder&, const std::string&, const Difference&);

  FileRewrite file_at(const Folder& folder, const std::string& name,
                      const Difference& change) const {
    return {folder.file(), name, change, run_, sync_each_};
  }

  // Removes what is there, unless it can be changed in place.
  Result<void> clear(Folder& folder, const std::string& name, const Difference& change) {
    if (!change.before || change.same_kind()) return {};
    if (!is_folder(change.before.get())) return file_at(folder, name, change).remove();
    TRY(visit_children(folder, name, change, {&Rewrite::clear}));
    if (change.holds_left_out) return {};
    if (::unlinkat(folder.file().descriptor(), name.c_str(), AT_REMOVEDIR) == 0) return {};
    const int error_number = errno;
    if (error_number == ENOENT || (error_number == ENOTEMPTY && !change.after)) return {};
    if (error_number == ENOTEMPTY) return changed_meanwhile(folder.file(), name);
    return os_failure(error_number, "cannot remove " + quote(folder.file().name_of(name)));
  }

  Result<void> fill(Folder& folder, const std::string& name, const Difference& change) {
    if (!change.after || run_.linking.source_of(change.path) != nullptr) return {};
    TRY(run_.job.context.check());
    if (!is_folder(change.after.get())) return file_at(folder, name, change).fill();
    const std::string path = folder.file().name_of(name);
    if (!change.same_kind() && ::mkdirat(folder.file().descriptor(), name.c_str(), S_IRWXU) != 0) {
      return errno == EEXIST ? changed_meanwhile(folder.file(), name) : cannot("create", path);
    }
    // Removals come first, which frees names, sidecars and space.
    return visit_children(folder, name, change, {&Rewrite::clear, &Rewrite::fill});
  }

  Result<void> link(Folder& folder, const std::string& name, const Difference& change) {
    TRY(run_.job.context.check());
    if (is_folder(change.after.get())) {
      return visit_children(folder, name, change, {&Rewrite::link});
    }
    const std::string* source = run_.linking.source_of(change.path);
    return source == nullptr ? Result<void>() : file_at(folder, name, change).link_to(*source);
  }

  // Meanwhile the folder is open to its owner. Afterwards it is as the goal has it, if it stays.
  Result<void> visit_children(Folder& parent, const std::string& name, const Difference& change,
                              std::initializer_list<Step> steps) {
    Permissions found;
    bool unlocked = false;
    const File folder = TRY(parent.enter(name, [&](Folder& inner) -> Result<void> {
      found = Permissions::of(TRY(inner.file().status()));
      unlocked = (found.mode & S_IRWXU) != S_IRWXU &&
                 ::fchmod(inner.file().descriptor(), found.mode | S_IRWXU) == 0;
      for (const Step step : steps) {
        TRY(inner.for_each(change.children.size(), [&](std::size_t i) {
          return (this->*step)(inner, change.children[i].either().name, change.children[i]);
        }));
      }
      return {};
    }));
    if (is_folder(change.after.get()) && !change.only_leads_on()) {
      TRY(apply_metadata(folder, change.after->permissions, change.after->attributes));
    } else if (unlocked) {
      TRY(apply_metadata(folder, found, std::nullopt));
    }
    return make_durable(folder);
  }

  Result<void> make_durable(const File& folder) {
    if (sync_each_) return folder.sync();
    const dev_t device = TRY(folder.status()).st_dev;
    const std::scoped_lock lock(mutex_);
    if (!file_systems_.contains(device)) {
      file_systems_[device] = File(::fcntl(folder.descriptor(), F_DUPFD_CLOEXEC, 0), folder.name());
    }
    return {};
  }

  const RewriteRun& run_;
  bool sync_each_;
  std::mutex mutex_;
  std::map<dev_t, File> file_systems_;
};

}  // namespace

Result<void> rewrite_tree(const Difference& plan, const RewriteRun& run) {
  return Rewrite(run, flatten(plan).size() <= kMaxSeparateSyncs).run(plan);
}

}  // namespace agents::tree
