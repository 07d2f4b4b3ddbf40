#include "handlers/container/mounts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::handlers::container {
namespace {

constexpr std::array<std::string_view, 3> kKernels = {"/dev", "/proc", "/sys"};
constexpr std::array<std::string_view, 8> kEngines = {
    "/etc/hostname",    "/etc/hosts",   "/etc/resolv.conf",  "/run/.containerenv",
    "/run/podman-init", "/run/secrets", "/sbin/docker-init", "/usr/sbin/docker-init"};

// The kernel spells four characters as escapes.
std::string unescaped(std::string_view field) {
  std::string text(field);
  for (const auto& [escape, character] :
       {std::pair{R"(\040)", " "}, {R"(\011)", "\t"}, {R"(\012)", "\n"}, {R"(\134)", R"(\)"}}) {
    text = replace_all(text, escape, character);
  }
  return text;
}

std::vector<GuardedPath> seen_through(const Mount& mount, const std::vector<GuardedPath>& guarded) {
  std::vector<GuardedPath> seen;
  if (mount.source.empty()) return seen;
  const fs::path source = resolve_links(mount.source).value_or(mount.source);
  for (const GuardedPath& guard : guarded) {
    const bool inside = is_within(guard.path, source);
    if (!inside && !is_within(source, guard.path)) continue;
    const fs::path below = inside ? guard.path.lexically_relative(source) : fs::path();
    seen.push_back({normal_path(below.native(), mount.destination), guard.owner, guard.readable});
  }
  return seen;
}

}  // namespace

bool is_the_kernels(std::string_view path) {
  return std::ranges::any_of(kKernels, [&](std::string_view top) { return is_within(path, top); });
}

bool is_the_engines(std::string_view path) {
  return std::ranges::count(kKernels, path) + std::ranges::count(kEngines, path) > 0;
}

Mounts::Mounts(const Inspection& container, std::string_view table,
               const std::vector<GuardedPath>& guarded)
    : has_table_(!table.empty()) {
  constexpr std::size_t kPointField = 4;
  constexpr std::size_t kOptionsField = 5;
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() <= kOptionsField) continue;
    const std::string& point = *points_.insert(unescaped(fields[kPointField])).first;
    if (fields[kOptionsField].starts_with("ro")) read_only_.insert(point);
    in_memory_.erase(point);  // A later mount hides an earlier one.
    if (contains(line, " - tmpfs ")) in_memory_.insert(point);
  }
  for (const Mount& mount : container.mounts) {
    const std::vector<GuardedPath> seen = seen_through(mount, guarded);
    guarded_.insert(guarded_.end(), seen.begin(), seen.end());
    if (table.empty()) points_.insert(mount.destination);
    if (mount.is_read_only) read_only_.insert(mount.destination);
    // The engine reaches a volume wherever on its machine that is.
    in_memory_.erase(mount.destination);
    if (mount.is_in_memory) in_memory_.insert(mount.destination);
    if (!seen.empty() && !points_.contains(mount.destination))
      misplaced_.push_back(mount.destination);
  }
  std::erase_if(points_, [](const auto& point) { return point == "/" || is_the_kernels(point); });
  in_memory_.erase("/");
}

std::string Mounts::point_of(std::string path) const {
  if (points_.empty()) return "/";
  while (path != "/" && !points_.contains(path)) path = folder_of_path(path);
  return path;
}

bool Mounts::is_provided(const std::string& path) const {
  return is_the_engines(path) && (is_the_kernels(path) || !has_table_ || points_.contains(path));
}

Result<void> Mounts::check_allowed(const std::string& path, Use use) const {
  for (const GuardedPath& guard : guarded_) {
    if (use == Use::kRead && guard.readable) continue;
    const bool inside = is_within(path, guard.path);
    if (!inside && (use != Use::kRemove || !is_within(guard.path, path))) continue;
    return fail(guard.readable ? ErrorCode::kReadOnly : ErrorCode::kPermissionDenied,
                fmt::format("{} {} {}", quote(path), inside ? "is part of" : "holds", guard.owner),
                {}, "choose another path");
  }
  return {};
}

Result<void> Mounts::check_coverable(const Words& volumes) const {
  for (const std::string& volume : volumes) {
    const auto refuse = [&](std::string cause, Advice hint) {
      return fail(ErrorCode::kInvalidArgument, "cannot cover " + quote(volume), std::move(cause),
                  std::move(hint));
    };
    if (is_the_kernels(volume) || is_the_engines(volume)) {
      return refuse("the engine provides it", on_command_line("take it out of --volumes"));
    }
    if (read_only_.contains(volume)) {
      return refuse("it is mounted read-only", on_command_line("take it out of --volumes"));
    }
    if (!misplaced_.empty()) {
      return refuse(
          quote(misplaced_.front()) + " holds guarded files, and is mounted through a link",
          "mount it at its real path");
    }
    for (const std::string& point : points_) {
      if (is_within(volume, point) && std::ranges::count(volumes, point) == 0) {
        return refuse(
            "it is inside the mount " + quote(point),
            on_command_line("list that in --volumes, and --exclude what you do not want"));
      }
    }
  }
  return {};
}

}  // namespace agents::handlers::container
