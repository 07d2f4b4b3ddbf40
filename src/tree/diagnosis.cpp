#include "tree/diagnosis.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/errors.hpp"
#include "base/findings.hpp"
#include "base/os/obstacles.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/capture/walk.hpp"
#include "tree/databases.hpp"
#include "tree/filter.hpp"
#include "tree/git/git.hpp"

namespace agents::tree {
namespace {

constexpr std::string_view kExclude = "leave that out with --exclude";
constexpr std::string_view kTakeOver =
    "make this user the owner with chown, or leave that out with --exclude";

bool may(const Visited& each, int access) {
  return ::faccessat(each.folder.descriptor(), each.name.c_str(), access, AT_EACCESS) == 0;
}

bool is_another_users(const Stat& status) {
  return ::geteuid() != 0 && ::geteuid() != status.st_uid;
}

// A folder's owner can give themselves the right to write.
bool is_closed_folder(const Visited& each) {
  return !may(each, W_OK) && (errno != EACCES || is_another_users(each.status));
}

class Examination {
 public:
  Examination(const Root& root, const Scope& scope, const Context& context)
      : root_(root.path), filter_(scope), context_(context) {}

  Result<std::vector<Finding>> run() {
    const File parent = TRY(File::open(root_.parent_path(), kReferenceOnly | O_DIRECTORY));
    const Stat status = TRY(examine(root_)).value_or(Stat());
    const std::string name = root_.filename();
    const std::string no_path;
    const Visited top{parent, name, no_path, status};
    if (!may(top, S_ISDIR(status.st_mode) ? R_OK | X_OK : R_OK)) {
      return cannot("read", root_.native());
    }
    std::vector<Finding> findings;
    if (const auto allowed = check_root(top); !allowed) {
      findings.push_back(as_finding(retitled(allowed.error(), "a rollback would be refused"), "."));
    }
    if (S_ISDIR(status.st_mode)) {
      TRY(walk(TRY(open_folder(root_)), "", std::bind_front(&Examination::visit, this)));
    } else {
      note_links(top);
    }
    for (const auto& [identity, file] : shared_files_) {
      if (file.paths.size() >= file.names) continue;
      for (const std::string& path : file.paths) {
        if (misses_its_links(path)) notes_.add(path, kLinkedOutside);
      }
    }
    std::ranges::move(notes_.findings(), std::back_inserter(findings));
    return findings;
  }

 private:
  Result<void> check_root(const Visited& top) const {
    if (S_ISDIR(top.status.st_mode)) {
      return is_closed_folder(top) ? cannot("write in", root_.native()) : Result<void>();
    }
    if (is_irremovable(root_) && !may(top, W_OK)) return cannot("replace", root_.native());
    if (is_locked_database(top)) {
      return fail(ErrorCode::kBusy, "it is " + std::string(kInUse), {}, "close it there");
    }
    return check_may_create(root_);
  }

  Result<bool> visit(const Visited& each) {
    TRY(context_.check());
    const mode_t mode = each.status.st_mode;
    if (filter_.leaves_out(each.path, S_ISDIR(mode)) || S_ISLNK(mode)) return false;
    if (!S_ISDIR(mode) && !S_ISREG(mode)) return omit(each, kSpecialFile, kExclude);
    if (!may(each, S_ISDIR(mode) ? R_OK | X_OK : R_OK)) {
      return errno == EACCES &&
             omit(each, kUnreadable, "let this user read it, or leave it out with --exclude");
    }
    if (S_ISREG(mode)) return visit_file(each);
    if (static_cast<std::size_t>(std::ranges::count(each.path, '/')) >= kMaxDepth) {
      return omit(each, too_deep(), kExclude);
    }
    if (is_closed_folder(each)) {
      notes_.add(each.path, "a rollback could not write in", kTakeOver);
    } else {
      note_owner(each);
    }
    return true;
  }

  bool visit_file(const Visited& each) {
    if (is_locked_database(each)) return omit(each, kInUse, "close it there");
    const fs::path file = root_ / each.path;
    if (each.name == ".git" &&
        points_outside(read_small_file(file).value_or(""), file.parent_path(), root_)) {
      notes_.add(each.path, kGitFolderOutside, "add the main work tree as a resource too");
    }
    if (!may(each, W_OK) && is_irremovable(file)) {
      notes_.add(each.path, "a rollback could not replace",
                 "check its owner and, with lsattr, its flags; or leave it out with --exclude");
    } else {
      note_owner(each);
    }
    note_links(each);
    return false;
  }

  static bool is_locked_database(const Visited& each) {
    const std::string file = each.folder.name_of(each.name);
    const auto* engine = engine_of_file(file, static_cast<std::uint64_t>(each.status.st_size));
    return engine != nullptr && engine->file_format()->locks_while_open() &&
           lasting_holder(file, {.exclusive = false});
  }

  bool omit(const Visited& each, std::string_view why, std::string_view fix) {
    notes_.add(each.path, not_captured(why), fix);
    return false;
  }

  void note_owner(const Visited& each) {
    if (!is_another_users(each.status)) return;
    notes_.add(each.path, "if deleted, these would come back with this user as their owner",
               "roll back as their owner, or as root");
  }

  void note_links(const Visited& each) {
    if (each.status.st_nlink == 1) return;
    const std::scoped_lock lock(mutex_);
    SharedFile& file = shared_files_[{each.status.st_dev, each.status.st_ino}];
    file.names = each.status.st_nlink;
    file.paths.push_back(each.path);
  }

  struct SharedFile {
    nlink_t names = 0;
    std::vector<std::string> paths;
  };

  const fs::path& root_;
  Filter filter_;
  const Context& context_;
  Omissions notes_;
  std::mutex mutex_;
  std::map<std::pair<dev_t, ino_t>, SharedFile> shared_files_;
};

}  // namespace

Result<std::vector<Finding>> diagnose_tree(const Root& root, const Scope& scope,
                                           const Context& context) {
  return Examination(root, scope, context).run();
}

}  // namespace agents::tree
