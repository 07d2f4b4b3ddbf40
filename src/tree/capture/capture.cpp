#include "tree/capture/capture.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "base/errors.hpp"
#include "base/os/folder.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "tree/capture/databases.hpp"
#include "tree/capture/item.hpp"
#include "tree/capture/walk.hpp"
#include "tree/content.hpp"
#include "tree/git/git.hpp"
#include "tree/hard_links.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

constexpr std::size_t kNamesPerTask = 256;

// Other programs keep working during a walk: what has vanished is no error.
Result<void> tolerate(Item& item, const Result<void>& outcome) {
  if (outcome) return {};
  if (outcome.error().code == ErrorCode::kNotFound) {
    item.status = Item::Status::kDropped;
  } else if (outcome.error().code == ErrorCode::kPermissionDenied) {
    item.mark_uncaptured(std::string(kUnreadable));
  } else {
    return outcome;
  }
  return {};
}

class Capture {
 public:
  Capture(const Root& root, const Tree& previous, const Job& job, const Restoring* restoring)
      : root_(root), previous_(previous), job_(job), restoring_(restoring), filter_(job.scope) {}

  Result<Manifest> run() {
    Tree tree{.scanned_ns = scanned_ns_};
    if (TRY(examine(root_.path))) {
      Folder parent(TRY(File::open(root_.path.parent_path(), kReferenceOnly | O_DIRECTORY)));
      std::vector<Item> items = {
          {.entry = {.name = root_.path.filename()},
           .previous = previous_.top(),
           .goal = restoring_ == nullptr ? nullptr : restoring_->target.top()}};
      Listing found = TRY(capture_items({parent, "", true}, std::move(items)));
      if (!found.empty()) tree.root = std::move(found.front());
    }
    if (tree.root && !tree.root->is_captured()) {
      return fail(ErrorCode::kPermissionDenied, "cannot read " + quote(root_.path.native()),
                  tree.root->text, "check what it is, and its permissions");
    }
    tree.hard_links = collect_hard_links();
    // Every stamp was sound at the earlier time already. With that, an unchanged tree stores
    // nothing.
    if (!has_read_ && restoring_ == nullptr && previous_.scanned_ns > 0) {
      tree.scanned_ns = std::min(scanned_ns_, previous_.scanned_ns);
    }
    Manifest manifest = TRY(save_tree(tree, job_.store));
    manifest.not_covered = omissions_.describe();
    return manifest;
  }

 private:
  Result<Listing> capture_items(const Place& place, std::vector<Item> items) {
    TRY(place.folder.for_each(
        (items.size() + kNamesPerTask - 1) / kNamesPerTask, [&](std::size_t task) {
          const auto batch = std::span(items).subspan(task * kNamesPerTask);
          return examine_items(place, batch.first(std::min(batch.size(), kNamesPerTask)));
        }));
    TRY(capture_databases(place, items, {root_, job_, restoring_, filter_, omissions_}));
    std::vector<Item*> to_read;
    for (Item& item : items) {
      if (item.status == Item::Status::kToRead) to_read.push_back(&item);
    }
    TRY(place.folder.for_each(to_read.size(), [&](std::size_t i) -> Result<void> {
      TRY(job_.context.check());
      Item& item = *to_read[i];
      return tolerate(
          item, is_folder(&item.entry) ? capture_folder(place, item) : capture_file(place, item));
    }));

    Listing listing;
    listing.reserve(items.size());
    for (Item& item : items) {
      if (item.status == Item::Status::kDropped) continue;
      take_note_of(place, item);
      listing.push_back(std::move(item.entry));
    }
    return listing;
  }

  Result<void> examine_items(const Place& place, std::span<Item> items) {
    for (Item& item : items) TRY(tolerate(item, examine_item(place, item)));
    return job_.context.check();
  }

  Result<void> examine_item(const Place& place, Item& item) {
    Entry& entry = item.entry;
    const std::optional<Stat> status = TRY(examine(place.folder.file(), entry.name));
    if (!status) return fail(ErrorCode::kNotFound, "it has vanished");
    if (!place.above_root &&
        filter_.leaves_out(place.path_of(entry.name), S_ISDIR(status->st_mode))) {
      entry.kind = Kind::kExcluded;
      return {};
    }
    entry.permissions = Permissions::of(*status);
    if (S_ISDIR(status->st_mode) && place.folder.depth() > kMaxDepth) {
      item.mark_uncaptured(too_deep());
    } else if (S_ISDIR(status->st_mode)) {
      entry.kind = Kind::kDirectory;
      item.status = Item::Status::kToRead;
    } else if (S_ISLNK(status->st_mode)) {
      entry.kind = Kind::kSymlink;
      entry.text = TRY(read_link(place.folder.file(), entry.name));
    } else if (S_ISREG(status->st_mode)) {
      entry.size = static_cast<std::uint64_t>(status->st_size);
      entry.stamp = Stamp::of(*status);
      item.device = status->st_dev;
      item.names = status->st_nlink;
      if (!reuse_previous(place, item)) item.status = Item::Status::kToRead;
    } else {
      item.mark_uncaptured(std::string(kSpecialFile));
    }
    return {};
  }

  bool is_at_stake(const Place& place, const Item& item) const {
    return restoring_ != nullptr && restoring_->concerns(place.path_of(item.entry.name), false);
  }

  bool reuse_previous(const Place& place, Item& item) const {
    const Entry* old = item.previous;
    if (old == nullptr || old->kind != Kind::kFile || old->stamp != item.entry.stamp ||
        old->size != item.entry.size || !is_stamp_sound(*old, previous_.scanned_ns) ||
        ((item.goal == nullptr || !item.goal->same_content(*old)) && is_at_stake(place, item)) ||
        is_content_lost(*old, job_.store)) {
      return false;
    }
    item.entry.state = item.entry.link = old->link;
    item.entry.attributes = old->attributes;
    item.entry.holes = old->holes;
    job_.context.advance(old->size);
    return true;
  }

  Result<void> capture_file(const Place& place, Item& item) {
    has_read_ = true;
    const Entry* similar = is_at_stake(place, item) ? item.goal : item.previous;
    if (!TRY(capture_content(place.folder.file(), item.entry, similar, scanned_ns_, job_))) {
      omissions_.add(place.path_of(item.entry.name), "changed while it was read");
    }
    return {};
  }

  Result<void> capture_folder(const Place& parent, Item& item) {
    // Both only save work, so one that cannot be read is no obstacle.
    const Listing earlier = load_listing(item.previous, job_.store).value_or(Listing());
    const Listing goals = load_listing(item.goal, job_.store).value_or(Listing());
    Listing listing;
    TRY(parent.folder.enter(item.entry.name, [&](Folder& folder) -> Result<void> {
      item.entry.attributes = TRY(read_attributes(folder.file()));
      std::vector<std::string> names = TRY(folder.file().list());
      std::vector<Item> items(names.size());
      for (std::size_t i = 0; i < names.size(); ++i) {
        const bool has_its_place = i < earlier.size() && earlier[i].name == names[i];
        items[i].previous = has_its_place ? &earlier[i] : find_entry(earlier, names[i]);
        items[i].goal = find_entry(goals, names[i]);
        items[i].entry.name = std::move(names[i]);
      }
      listing = TRY(capture_items({folder, parent.path_of(item.entry.name)}, std::move(items)));
      return {};
    }));
    if (listing.empty() || listing != earlier) return save_listing(listing, item.entry, job_.store);
    item.entry.link = item.previous->link;
    item.entry.state = item.previous->state;
    item.entry.size = item.previous->size;
    return {};
  }

  void take_note_of(const Place& place, const Item& item) {
    const Entry& entry = item.entry;
    if (entry.kind == Kind::kUncaptured) {
      omissions_.add(place.path_of(entry.name), not_captured(entry.text));
      return;
    }
    if (entry.name == ".git" && points_outside(entry, root_.path / place.path, root_.path, job_)) {
      omissions_.add(place.path_of(entry.name), kGitFolderOutside);
    }
    if (item.names > 1 && entry.is_captured()) {
      const std::scoped_lock lock(mutex_);
      SharedFile& file = shared_files_[{item.device, entry.stamp.inode, entry.state}];
      file.names = item.names;
      file.paths.push_back(place.path_of(entry.name));
    }
  }

  HardLinks collect_hard_links() {
    HardLinks links;
    for (auto& [identity, file] : shared_files_) {
      for (const std::string& path : file.paths) {
        if (file.paths.size() < file.names && misses_its_links(path)) {
          omissions_.add(path, kLinkedOutside);
        }
      }
      links.push_back(std::move(file.paths));
    }
    return combined(std::move(links), {});
  }

  struct SharedFile {
    nlink_t names = 0;
    std::vector<std::string> paths;
  };

  const Root& root_;
  const Tree& previous_;
  const Job& job_;
  const Restoring* restoring_;
  std::int64_t scanned_ns_ =
      std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  std::atomic<bool> has_read_ = false;
  Filter filter_;
  Omissions omissions_;
  std::mutex mutex_;
  // By content too: a file that changed between the readings of two names is two files.
  std::map<std::tuple<dev_t, std::uint64_t, Digest>, SharedFile> shared_files_;
};

}  // namespace

Result<Manifest> capture_tree(const Root& root, const Tree& previous, const Job& job,
                              const Restoring* restoring) {
  return Capture(root, previous, job, restoring).run();
}

}  // namespace agents::tree
