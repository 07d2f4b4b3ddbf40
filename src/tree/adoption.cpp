#include "tree/adoption.hpp"

#include <algorithm>
#include <climits>
#include <map>
#include <set>
#include <tuple>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/content.hpp"
#include "tree/databases.hpp"
#include "tree/git/config.hpp"
#include "tree/hard_links.hpp"
#include "tree/stored_paths.hpp"

namespace agents::tree {
namespace {

using engines::Adoption;
using engines::not_genuine;

constexpr const char* kGitPrograms = "git would run what it names, so not taken over";
constexpr const char* kGitSettings = "only git's basic settings are taken from";
constexpr const char* kStrayJournal =
    "it would lead a database engine elsewhere, so not taken over";
constexpr const char* kLeadsOut = "a link that leads out of the folder";

// A rollback journal ends so if it names another file, which SQLite deletes when it has played it.
constexpr std::string_view kJournalMagic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7";

// What a folder is to git.
enum class GitRole {
  kNone,
  kRepository,
  kAroundRepositories,  // Where one keeps those of its submodules and work trees.
};

// A local repository's files may complete what a checkpoint brings, so a part is enough.
bool looks_like_repository(const Entry& folder, const Listing& listing) {
  const auto has = [&](const char* name) { return find_entry(listing, name) != nullptr; };
  return to_lower(folder.name) == ".git" || (has("objects") && has("refs")) ||
         (has("HEAD") && (has("commondir") || folder.name.ends_with(".git")));
}

class TreeAdoption {
 public:
  TreeAdoption(Adoption& adoption, const Job& job) : adoption_(adoption), job_(job) {}

  Result<Manifest> run(const Manifest& state) {
    const Tree found = TRY(load_tree(state, job_.store));
    Tree tree{.root = found.root};
    if (tree.root) {
      // The resource would then be wherever that points.
      if (!tree.root->is_captured() || tree.root->kind == Entry::Kind::kSymlink) {
        return not_genuine("its root is neither a file nor a folder");
      }
      TRY(adopt(*tree.root, "", GitRole::kNone));
    }
    if (found.hard_links) tree.hard_links = TRY(true_links(*found.hard_links, tree));
    Manifest adopted = TRY(save_tree(tree, job_.store));
    adopted.not_covered = state.not_covered;
    std::ranges::move(notes_.describe(), std::back_inserter(adoption_.warnings));
    return adopted;
  }

 private:
  bool comes_here() const { return adoption_.owner.has_value(); }

  Entry left_alone(const std::string& folder, std::string name) {
    adoption_.left_alone.push_back(child_path(folder, name));
    return {.name = std::move(name), .kind = Entry::Kind::kExcluded};
  }

  Result<void> adopt(Entry& entry, const std::string& path, GitRole role) {
    if (!entry.is_captured()) return {};
    entry.stamp = {.modified_ns = entry.stamp.modified_ns};
    entry.stamp_is_blind = true;
    adoption_.take_over(entry.permissions, entry.attributes, is_folder(&entry));
    if (comes_here() && entry.name.size() > NAME_MAX) {
      return not_genuine("a name in " + quote(fs::path(path).parent_path().native()) +
                         " is too long");
    }
    switch (entry.kind) {
      case Entry::Kind::kDirectory: return adopt_folder(entry, path, role);
      case Entry::Kind::kDatabase: return adopt_database(entry, path);
      case Entry::Kind::kSymlink: return check_link(entry, path);
      default: return check_file(entry, path);
    }
  }

  Result<void> check_link(Entry& link, const std::string& path) {
    if (link.text.empty() || link.text.size() >= PATH_MAX || contains(link.text, '\0')) {
      return not_genuine("the link " + quote(path) + " has no valid target");
    }
    link.size = 0;
    link.permissions.mode = 0777;  // As every link has.
    const fs::path target = (fs::path(path).parent_path() / link.text).lexically_normal();
    if (comes_here() && (target.is_absolute() || *target.begin() == ".."))
      notes_.add(path, kLeadsOut);
    return {};
  }

  // What the store has lost is for the restore to name, or to skip.
  Result<void> check_file(const Entry& file, const std::string& path) {
    std::uint64_t size = file.size;
    if (file.is_blob()) {
      const auto blob = store::load_blob(file.link, job_.store);
      if (!blob) return job_.store.any_lost() ? Result<void>() : Failure(blob.error());
      TRY(adoption_.check(*blob, job_));
      size = blob->size;
    } else if (adoption_.purpose == Adoption::Purpose::kWriting) {
      const auto bytes = job_.store.get(file.link);
      if (!bytes) return job_.store.is_lost(file.link) ? Result<void>() : Failure(bytes.error());
      size = bytes->size();
      job_.context.advance(size);
    }
    if (size == file.size) return {};
    return not_genuine("the size of " + quote(path) + " is not that of its content");
  }

  Result<void> adopt_database(Entry& entry, const std::string& path) {
    const engines::Engine& engine = *TRY(engine_of(entry));
    if (engine.file_format() == nullptr) return not_genuine(quote(path) + " is no database file");
    const Manifest adopted = TRY(engines::adopt_database(manifest_of(entry), adoption_, job_));
    if (adopted.condition != Condition::kPresent) {
      return not_genuine(quote(path) + " is no database");
    }
    entry.text = adopted.format;
    entry.link = adopted.root;
    entry.state = adopted.state;
    entry.size = adopted.size;
    return {};
  }

  Result<void> adopt_folder(Entry& folder, const std::string& path, GitRole role) {
    TRY(job_.context.check());
    if (static_cast<std::size_t>(std::ranges::count(path, '/')) > kMaxDepth) {
      return not_genuine("its folders are nested too deeply");
    }
    Listing listing = TRY(load_listing(&folder, job_.store));
    if (comes_here() && looks_like_repository(folder, listing)) role = GitRole::kRepository;
    const std::pair key(folder.link, role);
    if (!folders_.contains(key)) {
      if (role != GitRole::kNone) TRY(disarm_repository(listing, path, role));
      if (comes_here()) TRY(disarm_journals(listing, path));
      for (Entry& child : listing) {
        const bool holds_more = role == GitRole::kAroundRepositories ||
                                (role == GitRole::kRepository &&
                                 (child.name == "modules" || child.name == "worktrees"));
        TRY(descend([&] {
          return adopt(child, child_path(path, child.name),
                       holds_more ? GitRole::kAroundRepositories : GitRole::kNone);
        }));
      }
      Entry saved;
      TRY(save_listing(listing, saved, job_.store));
      folders_[key] = {saved.link, saved.state, saved.size};
    }
    std::tie(folder.link, folder.state, folder.size) = folders_.at(key);
    return {};
  }

  // Like `git clone`, it brings neither hooks nor settings. Those that are there stay.
  Result<void> disarm_repository(Listing& listing, const std::string& path, GitRole role) {
    for (Entry& entry : listing) {
      if (!entry.is_captured()) continue;
      const std::string name = to_lower(entry.name);
      if (name == "config" && entry.kind == Entry::Kind::kFile && !entry.is_blob()) {
        const std::string text = TRY(load_content(entry, job_));
        const std::string kept = bare_essentials_of(text);
        if (kept != text) notes_.add(child_path(path, entry.name), kGitSettings);
        const Entry file = TRY(new_file(kept, entry.permissions, job_));
        std::tie(entry.link, entry.state, entry.size) = std::tie(file.link, file.state, file.size);
        entry.holes.emplace();
      } else if (name == "config" || name == "config.worktree" || name == "hooks" ||
                 name == "rebase-merge") {
        if (!TRY(holds_only_samples(entry))) notes_.add(child_path(path, entry.name), kGitPrograms);
        entry = left_alone(path, entry.name);
      }
    }
    if (role == GitRole::kRepository && find_entry(listing, "hooks") == nullptr) {
      listing.insert(std::ranges::lower_bound(listing, "hooks", std::less(), &Entry::name),
                     left_alone(path, "hooks"));
    }
    return {};
  }

  Result<bool> holds_only_samples(const Entry& entry) {
    const Listing hooks = TRY(load_listing(&entry, job_.store));
    return is_folder(&entry) && std::ranges::all_of(hooks, [](const Entry& hook) {
             return hook.name.ends_with(".sample");
           });
  }

  // An engine uses such a file as soon as a database of that name is opened, as by a capture.
  Result<void> disarm_journals(Listing& listing, const std::string& path) {
    for (Entry& entry : listing) {
      if (!owner_of_sidecar(entry.name)) continue;
      std::string end;
      const auto keep_end = [&](std::string_view bytes) -> Result<void> {
        end += bytes;
        end.erase(0, end.size() - std::min(end.size(), kJournalMagic.size()));
        return {};
      };
      if (entry.kind == Entry::Kind::kFile) TRY(stream_content(entry, keep_end, job_));
      const bool is_database = entry.kind == Entry::Kind::kDatabase;
      if (entry.kind != Entry::Kind::kSymlink && end != kJournalMagic &&
          !(is_database && entry.name.ends_with("-journal"))) {
        continue;
      }
      notes_.add(child_path(path, entry.name), kStrayJournal);
      entry = left_alone(path, entry.name);
    }
    return {};
  }

  // Only names that have the same content, and each in one group.
  Result<HardLinks> true_links(const HardLinks& claimed, const Tree& tree) {
    HardLinks links;
    if (!tree.root) return links;
    StoredPaths paths(*tree.root, "/", job_.store);
    std::set<std::string> seen;
    for (const std::vector<std::string>& names : claimed) {
      std::map<std::tuple<Entry::Kind, Digest, std::uint32_t>, std::vector<std::string>> alike;
      for (const std::string& name : names) {
        const auto [entry, place] = TRY(paths.nearest("/" + name));
        const bool is_file =
            entry.kind == Entry::Kind::kFile || entry.kind == Entry::Kind::kDatabase;
        if (!is_file || place != "/" + name || !seen.insert(name).second) continue;
        alike[{entry.kind, entry.state, entry.permissions.mode}].push_back(name);
      }
      for (auto& [content, some] : alike) links.push_back(std::move(some));
    }
    return combined(std::move(links), {});
  }

  Adoption& adoption_;
  const Job& job_;
  Omissions notes_;
  // The new link, state and size of each listing.
  std::map<std::pair<Digest, GitRole>, std::tuple<Digest, Digest, std::uint64_t>> folders_;
};

}  // namespace

Result<Manifest> adopt_tree(const Manifest& state, Adoption& adoption, const Job& job) {
  return TreeAdoption(adoption, job).run(state);
}

}  // namespace agents::tree
