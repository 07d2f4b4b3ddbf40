#include "handlers/container/restore/steps.hpp"

#include <fmt/core.h>

#include <ctime>
#include <map>
#include <set>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/text.hpp"
#include "handlers/container/inventory.hpp"
#include "tree/hard_links.hpp"

namespace agents::handlers::container {
namespace {

using tree::Difference;
using tree::Entry;

// An ACL of no entries. Setting it removes the one that is there.
constexpr std::string_view kNoAcl("\2\0\0\0", 4);

bool has_attribute(const Entry* entry, std::string_view name) {
  return entry != nullptr && entry->attributes && entry->attributes->contains(std::string(name));
}

// What is to be said of the folder that a change is in.
struct Surroundings {
  User keeper;
  bool is_late = false;     // It is made after the removals.
  bool passes_acl = false;  // It gives new files an ACL.
  std::string stage;        // The nearest folder that is there before the removals,
  User stage_keeper;        // and its owner.
};

class Planner {
 public:
  Planner(const tree::Tree& present, const tree::Tree& goal, const Site& site, bool stages,
          const Growth& growth, const Job& job)
      : site_(site),
        stages_(stages),
        growth_(growth),
        filter_(job.scope),
        old_links_(present.hard_links),
        links_(goal.hard_links) {}

  Result<Steps> run(const Difference& plan) {
    for (const Difference* change : tree::flatten(plan)) planned_.insert(change->path);
    TRY(add(plan, {}));
    std::ranges::reverse(steps_.closings);
    return std::move(steps_);
  }

 private:
  Result<void> add(const Difference& change, Surroundings around) {
    const bool was_folder = tree::is_folder(change.before.get());
    const bool is_folder = tree::is_folder(change.after.get());
    const bool swaps = change.before && change.after && was_folder != is_folder;
    if (change.before && (!change.before->is_captured() || (swaps && change.holds_left_out))) {
      return fail(
          ErrorCode::kConflict, quote(path_of(change)) + " is in the way",
          "it cannot be saved first: " + (change.before->is_captured()
                                              ? "it holds files that are left out"
                                              : change.before->why_not_captured()),
          on_command_line("move it away, exclude it, or list it in --volumes; then try again"));
    }
    const bool goes = (!change.after || swaps) && !change.holds_left_out;
    if (goes) steps_.removals.push_back({path_of(change), was_folder, around.keeper});
    around.is_late = around.is_late || swaps;
    if (change.after && !is_folder) add_file(change, around);
    if (!was_folder && !is_folder) return {};
    const Surroundings inside = add_folder(change, around, goes && was_folder);
    for (const Difference& child : change.children)
      TRY(descend([&] { return add(child, inside); }));
    return {};
  }

  Surroundings add_folder(const Difference& change, Surroundings around, bool goes) {
    const bool is_wanted = tree::is_folder(change.after.get());
    const Item item =
        is_wanted ? item_in(around, change) : item_for(path_of(change), *change.before);
    const Permissions& permissions = item.member.permissions;
    const bool opens = !site_.abilities.is_privileged && !change.children.empty() &&
                       (permissions.mode & S_IRWXU) != S_IRWXU;
    if (opens || (is_wanted && !change.only_leads_on())) {
      Item& first = (is_wanted && around.is_late ? steps_.late_writes : steps_.preparations)
                        .emplace_back(item);
      if (opens) first.member.permissions.mode |= S_IRWXU;
      if (opens && !goes) steps_.closings.push_back(item);
    }
    around.keeper = User::owning(permissions);
    const auto acl = item.member.attributes.find(std::string(kDefaultAcl));
    around.passes_acl = (around.is_late && around.passes_acl) ||
                        (acl != item.member.attributes.end() && acl->second != kNoAcl);
    if (!around.is_late) {
      around.stage = path_of(change);
      around.stage_keeper = around.keeper;
    }
    return around;
  }

  void add_file(const Difference& change, const Surroundings& around) {
    const Item item = item_in(around, change);
    std::vector<Item>& writes = around.is_late ? steps_.late_writes : steps_.replacements;
    if (change.after->kind == Entry::Kind::kSymlink) {
      writes.push_back(item);
      return;
    }

    const auto names = links_.names_of(change.path);
    const auto [source, is_first] =
        sources_.try_emplace(names.empty() ? change.path : names.front());
    if (!is_first) {
      auto& after_source = source->second.is_late ? steps_.late_writes : writes;
      after_source.push_back(as_link(item, source->second.path));
      return;
    }
    if (stages_) {
      Item& staged = steps_.preparations.emplace_back(item);
      staged.member.path =
          normal_path(fmt::format("{}.{}", prefix_, sources_.size()), around.stage);
      steps_.staged.push_back({staged.member.path, false, around.stage_keeper});
      source->second = {staged.member.path};
    } else {
      source->second = {item.member.path, around.is_late};
    }
    const std::string& content = source->second.path;
    if (stages_ && names.empty() && can_overwrite(change)) {
      steps_.overwrites.push_back({&change, content, as_link(item, content)});
      return;
    }
    writes.push_back(stages_ ? as_link(item, content) : item);
    // The names that are as they should be must follow to the new file.
    for (const std::string& name : names) {
      if (planned_.contains(name) || !tree::is_in_scope(name, filter_) ||
          site_.mounts.point_of("/" + name) != site_.mounts.point_of(item.member.path)) {
        continue;
      }
      writes.emplace_back(as_link(item, content)).member.path = "/" + name;
    }
  }

  // A replaced file loses its writers, and the ACL that only GNU's `tar` would have shown. But a
  // program or library that is overwritten crashes the processes that use it.
  bool can_overwrite(const Difference& change) const {
    const Abilities& can = site_.abilities;
    if (!change.same_kind() || !can.has_tools) return false;
    const std::string path = path_of(change);
    const bool is_written = growth_.contains(path) || site_.use.is_open_for_writing(path);
    if (!is_written && (can.has_gnu_tar || site_.mounts.is_in_memory(path))) return false;
    const Entry& before = *change.before;
    const Entry& after = *change.after;
    const bool is_library = after.name.ends_with(".so") || contains(after.name, ".so.");
    return !is_program(before) && !is_program(after) && !is_library &&
           old_links_.names_of(change.path).empty() &&

           (can.is_privileged ||
            User::owning(before.permissions) == User::owning(after.permissions));
  }

  // What was deleted gets its old time back. What is replaced gets the present, so that build
  // tools notice.
  static Item item_in(const Surroundings& around, const Difference& change) {
    const Entry& after = *change.after;
    const bool is_folder = tree::is_folder(&after);
    Item item = item_for(path_of(change), after);
    if (change.before || is_folder) item.member.modified = std::time(nullptr);
    const Entry* old = change.same_kind() ? change.before.get() : nullptr;
    if (!after.attributes) {
      if (old != nullptr && old->attributes) item.member.attributes = *old->attributes;
      return item;
    }
    for (const std::string_view acl : {kAccessAcl, kDefaultAcl}) {
      if (is_folder ? has_attribute(old, acl) || (around.passes_acl && old == nullptr)
                    : around.passes_acl && acl == kAccessAcl) {
        item.member.attributes.try_emplace(std::string(acl), kNoAcl);
      }
    }
    return item;
  }

  struct Source {
    std::string path;
    bool is_late = false;
  };

  const Site& site_;
  bool stages_;
  const Growth& growth_;
  tree::Filter filter_;
  tree::LinkIndex old_links_;
  tree::LinkIndex links_;
  std::string prefix_ = temporary_name();
  std::set<std::string_view> planned_;
  std::map<std::string, Source> sources_;  // Where a file's content is put, by its first name.
  Steps steps_;
};

}  // namespace

Result<Steps> Steps::of(const Difference& plan, const tree::Tree& present, const tree::Tree& goal,
                        const Site& site, bool stages, const Growth& growth, const Job& job) {
  return Planner(present, goal, site, stages, growth, job).run(plan);
}

Item item_for(const std::string& path, const Entry& entry) {
  TarMember member{.path = path,
                   .permissions = entry.permissions,
                   .modified = entry.stamp.modified_ns / std::nano::den,
                   .attributes = entry.attributes.value_or(Attributes())};
  if (entry.kind == Entry::Kind::kFile) member.size = entry.size;
  if (entry.kind == Entry::Kind::kDirectory) member.type = TarMember::Type::kDirectory;
  if (entry.kind == Entry::Kind::kSymlink) {
    member.type = TarMember::Type::kSymlink;
    member.link = entry.text;
  }
  return {std::move(member), &entry};
}

// It keeps the attributes: an engine sets the owner again, which clears capabilities.
Item as_link(Item item, const std::string& first) {
  item.member.type = TarMember::Type::kHardLink;
  item.member.size = 0;
  item.member.link = first;
  return item;
}

std::string path_of(const Difference& change) {
  return "/" + change.path;
}

}  // namespace agents::handlers::container
