#include "handlers/container/restore/editor.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/container/inventory.hpp"
#include "tree/content.hpp"

namespace agents::handlers::container {
namespace {

// Podman may lose the last words of a program that leaves some of its input unread.
constexpr std::string_view kUnpack = R"(
umask 0; tar "$@" -xpf - -C / || { cat >/dev/null 2>&1; exit 1; })";

// Takes the command and the paths. For the owner of a folder that is not writable, as Podman's
// root.
constexpr std::string_view kRemoveByForce = R"(
command=$1 status=0; shift
for path; do
  [ -e "$path" ] || [ -L "$path" ] || continue
  $command "$path" 2>/dev/null && continue
  folder=${path%/*}/
  mode=$(stat -c %a "$folder") && chmod u+w "$folder" || exit
  $command "$path" || status=1
  chmod "$mode" "$folder"
done
exit $status)";

std::string below(const std::string& base, const std::string& path) {
  return path.substr(base == "/" ? 1 : base.size() + 1);
}

// BusyBox's `tar` sets the mode of a folder that exists only as root. Those that do not exist yet
// make `chmod` fail.
Result<void> open_folders(const std::vector<Item>& items, const Shell& owner,
                          const Context& context) {
  Words folders;
  for (const Item& item : items) {
    const TarMember& member = item.member;
    if (member.type == TarMember::Type::kDirectory &&
        (member.permissions.mode & S_IRWXU) == S_IRWXU) {
      folders.push_back(member.path);
    }
  }
  for (const Words& batch : in_batches({"chmod", "u+rwx"}, folders)) TRY(owner.run(batch, context));
  return {};
}

}  // namespace

// No engine reaches into a tmpfs for sure, and Podman sets few attributes.
bool Editor::takes_own_tar(const TarMember& member) const {
  if (site_.mounts.is_in_memory(member.path)) return true;
  const Abilities& can = site_.abilities;
  return can.has_gnu_tar &&
         member.attributes.size() > member.attributes.count(kCapabilityAttribute) &&
         (can.is_privileged || (member.type == TarMember::Type::kDirectory &&
                                site_.mounts.points().contains(member.path)));
}

Streams Editor::archive_of(std::span<const Item> items, const std::string& base) const {
  return {.feed = [=, this](const ByteSink& input) -> Result<void> {
    TarWriter archive(input);
    const ByteSink content = std::bind_front(&TarWriter::write, &archive);
    for (const Item& item : items) {
      TarMember member = item.member;
      member.path = below(base, member.path);
      if (member.type == TarMember::Type::kHardLink) member.link = below(base, member.link);
      TRY(archive.add(member));
      if (member.size > 0) TRY(tree::stream_content(*item.content, content, job_));
    }
    return archive.finish();
  }};
}

Result<void> Editor::put(const std::vector<Item>& items) const {
  // The engine goes first, as it may bring back `tar`.
  std::map<std::string, std::vector<Item>> by_mount;
  std::vector<std::pair<User, std::vector<Item>>> by_user;
  for (const Item& item : items) {
    const std::string mount = site_.mounts.point_of(item.member.path);
    const bool is_for_engine = mount != item.member.path && !site_.mounts.is_in_memory(mount);
    if (!takes_own_tar(item.member)) {
      if (is_for_engine) by_mount[mount].push_back(item);
      continue;
    }
    // Without capabilities, a file gets its owner only by being made by them.
    const User user =
        site_.abilities.is_privileged ? User() : User::owning(item.member.permissions);
    if (by_user.empty() || by_user.back().first != user) by_user.push_back({user, {}});
    by_user.back().second.push_back(item);
    // The engine would make a missing folder open to all. Without its ACL, the group gets nothing.
    if (is_for_engine && item.member.type == TarMember::Type::kDirectory) {
      TarMember& bare = by_mount[mount].emplace_back(item).member;
      bare.attributes.clear();
      bare.permissions.mode &= ~std::uint32_t{S_IRWXG};
    }
  }
  for (const auto& [mount, some] : by_mount) {
    const Words command = {"cp", "--archive=false", "-", site_.container.name() + ":" + mount};
    const Reply reply =
        TRY(site_.container.client().run(command, job_.context, archive_of(some, mount)));
    if (reply.status != 0)
      return reply.failure("cannot write into " + quote(mount) + " of the container");
  }
  const Words options =
      site_.abilities.has_gnu_tar ? Words{"--xattrs", "--xattrs-include=*"} : Words();
  for (const auto& [user, some] : by_user) {
    if (user != User() && !site_.abilities.has_gnu_tar) {
      TRY(open_folders(some, site_.container.as(user), job_.context));
    }
    const Reply reply = TRY(site_.container.with_input_as(user).run_script(
        kUnpack, options, job_.context, archive_of(some, "/")));
    if (reply.status != 0) return reply.failure("the container's `tar` cannot write its files");
  }
  return {};
}

Result<void> Editor::run(const Words& command, const Words& paths, const User& user) const {
  if (paths.empty()) return {};
  const Container& container = site_.container;
  const std::optional<Shell> outside = reaches_from_outside(paths.front())
                                           ? container.at_its_volumes(site_.inspection)
                                           : std::nullopt;
  const bool as_user = !outside && !site_.abilities.is_privileged && user != User();
  for (const Words& batch : in_batches(command, paths)) {
    if (as_user && TRY(container.as(user).run(batch, job_.context)).status == 0) continue;
    const Reply reply = TRY(outside.value_or(container.as_root()).run(batch, job_.context));
    if (reply.status != 0) return reply.failure(quote(command[0]) + " failed in the container");
  }
  return {};
}

Result<void> Editor::remove(const std::vector<Removal>& removals) const {
  // Files, and then folders from the deepest up. One user can take those in a single command.
  const bool is_one_user = std::ranges::all_of(removals, [&](const Removal& each) {
    return site_.abilities.is_privileged || each.keeper == removals.front().keeper;
  });
  std::map<std::tuple<bool, std::ptrdiff_t, bool, User>, Words> rounds;
  for (const Removal& each : removals) {
    const std::ptrdiff_t depth =
        each.is_folder && !is_one_user ? std::ranges::count(each.path, '/') : 0;
    const User user = site_.abilities.is_privileged ? User() : each.keeper;
    rounds[{each.is_folder, -depth, reaches_from_outside(each.path), user}].push_back(each.path);
  }
  Result<void> outcome;
  for (auto& [round, paths] : rounds) {
    const auto& [are_folders, depth, from_outside, user] = round;
    std::ranges::sort(paths, std::greater());
    const Words command = are_folders ? Words{"rmdir"} : Words{"rm", "-f"};
    Result<void> done = run(command, paths, user);
    if (done) continue;
    TRY(job_.context.check());
    const Words by_force = {"sh", "-c", std::string(kRemoveByForce), "sh", join(command, " ")};
    if (!run(by_force, paths, user) && outcome) outcome = std::move(done);
  }
  return outcome;
}

}  // namespace agents::handlers::container
