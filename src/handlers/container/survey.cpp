#include "handlers/container/survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/capture/omissions.hpp"

namespace agents::handlers::container {
namespace {

using Kind = tree::Entry::Kind;

// A name may hold a newline, but no path holds two slashes in a row.
constexpr std::string_view kEndOfRecord = "//\n";
// Takes the user's id, a pattern for paths that are too long, and the roots. 11 is CAP_CHOWN,
// CAP_DAC_OVERRIDE and CAP_FOWNER. It enters only what it surely may, so any error counts.
std::string survey_script() {
  return R"sh(
user=$1 long=$2 held= closed=; shift 2
cat /proc/self/mountinfo && printf '\0' && date +%s && printf '\0' || exit)sh" +
         std::string(kListFileUse) + R"sh(
printf '\0'; set -f
while read -r key value; do [ "$key" != CapEff: ] || held=$((0x$value & 11)); done </proc/self/status
if [ "$held" = 11 ]; then printf p; else closed="-o ! ( -user $user -perm -500 -o ! -user $user -perm -005 )"; fi
if { command -v chmod && command -v chown && command -v tail; } >/dev/null; then printf t; fi
case $(tar --version 2>/dev/null) in *'GNU tar'*) printf g; esac
for root; do
  printf '\0'
  [ -e "$root" ] || [ -L "$root" ] || continue
  find "$root" -xdev '(' -type d '(' -path "$long" $closed ')' -prune -o -name '*' ')' \
    -exec stat -c '%f %d %h %u %g %s %i %Y %Z %n//' {} + || exit
done)sh";
}
constexpr std::size_t kPartsOfHeading = 4;

// Takes numbers, each followed by a space, from the start of a record.
class Numbers {
 public:
  explicit Numbers(std::string_view record) : rest_(record) {}

  template <class Integer>
  Integer take(int base = 10) {
    Integer value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    const bool valid = error == std::errc() && end != rest_.end() && *end == ' ';
    rest_ = valid ? std::string_view(end + 1, rest_.end()) : std::string_view();
    return value;
  }

  // Empty if a number was malformed.
  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

tree::Entry entry_of(std::uint32_t mode, Numbers& numbers) {
  tree::Entry entry{
      .permissions = {mode & ALLPERMS, numbers.take<std::uint32_t>(),
                      numbers.take<std::uint32_t>()},
      .size = numbers.take<std::uint64_t>(),
      .stamp = {numbers.take<std::uint64_t>(), to_nanoseconds(numbers.take<std::int64_t>()),
                to_nanoseconds(numbers.take<std::int64_t>())}};
  if (S_ISREG(mode)) return entry;
  if (S_ISDIR(mode))
    return {.kind = Kind::kDirectory, .permissions = entry.permissions, .stamp = entry.stamp};
  if (!S_ISLNK(mode)) return {.kind = Kind::kUncaptured, .text = std::string(tree::kSpecialFile)};
  return {.kind = Kind::kSymlink, .permissions = entry.permissions, .stamp = entry.stamp};
}

// False if the records are malformed.
bool add_sightings(std::string_view records, std::vector<Sighting>& sightings) {
  std::optional<std::uint64_t> root_device;
  while (!records.empty()) {
    const std::size_t end = records.find(kEndOfRecord);
    if (end == std::string_view::npos) return false;
    Numbers numbers(records.substr(0, end));
    records.remove_prefix(end + kEndOfRecord.size());
    const auto mode = numbers.take<std::uint32_t>(16);
    const auto device = numbers.take<std::uint64_t>();
    const auto names = numbers.take<std::uint64_t>();
    tree::Entry entry = entry_of(mode, numbers);
    if (!numbers.rest().starts_with('/')) return false;
    if (!root_device) root_device = device;
    std::string identity =
        S_ISREG(mode) && names > 1 ? fmt::format("{} {}", device, entry.stamp.inode) : "";
    sightings.push_back({normal_path(numbers.rest()), std::move(entry),
                         S_ISDIR(mode) && device != *root_device, std::move(identity)});
  }
  return true;
}

Result<Survey> look(const Shell& shell, const User& user, const Words& roots,
                    const Context& context) {
  Words arguments = {std::to_string(user.id), std::string(kMaxFolderPath, '?') + "*"};
  arguments.insert(arguments.end(), roots.begin(), roots.end());
  Reply reply = TRY(shell.run_script(survey_script(), arguments, context));
  // Most likely a file has vanished between its listing and its examination.
  if (reply.status == 1) reply = TRY(shell.run_script(survey_script(), arguments, context));
  const std::vector<std::string_view> parts = split(reply.out, '\0');
  Survey found;
  if (parts.size() > 1) found.mount_table = parts[0];
  if (parts.size() < kPartsOfHeading) return found;
  found.use.add(parts[2], user);
  const auto has = [&](char flag) { return contains(parts[3], flag); };
  found.abilities = {.has_tools = has('t'), .has_gnu_tar = has('g'), .is_privileged = has('p')};
  if (reply.status != 0 || parts.size() != roots.size() + kPartsOfHeading) return found;
  found.began_ns = to_nanoseconds(parse_integer(trim(parts[1])).value_or(0));
  found.complete = std::all_of(
      parts.begin() + kPartsOfHeading, parts.end(),
      [&](std::string_view records) { return add_sightings(records, found.sightings); });
  return found;
}

// Goes on where a survey had to stop for want of permission, as one user after another.
class Relay {
 public:
  Relay(const Container& container, const Words& roots)
      : container_(container), unseen_(roots.begin(), roots.end()) {}

  // False if some folder is closed to its owner too.
  Result<bool> run(std::vector<Sighting>& sightings, const Context& context) {
    if (!hand_over({}, sightings)) return false;
    while (!waiting_.empty()) {
      const auto turn = waiting_.extract(waiting_.begin());
      const User user = turn.key();
      for (const Words& folders : in_batches({}, turn.mapped())) {
        Survey more = TRY(look(container_.as(user), user, folders, context));
        if (!more.complete || !has_reached(folders, more) || !hand_over(user, more.sightings))
          return false;
        std::ranges::move(more.sightings, std::back_inserter(sightings));
      }
    }
    return true;
  }

 private:
  static bool has_reached(const Words& folders, const Survey& found) {
    std::set<std::string_view> missing(folders.begin(), folders.end());
    for (const Sighting& each : found.sightings) missing.erase(each.path);
    return missing.empty();
  }

  bool hand_over(const User& user, std::vector<Sighting>& sightings) {
    for (const Sighting& each : sightings) {
      if (!each.on_other_device) unseen_.erase(each.path);
    }
    for (Sighting& each : sightings) {
      const Permissions& permissions = each.entry.permissions;
      const bool is_own = permissions.owner == user.id;
      const std::uint32_t allowed = is_own ? permissions.mode >> 6U : permissions.mode;
      each.reader = is_own || (allowed & S_IROTH) != 0 ? user : User::owning(permissions);
      if (each.entry.kind != Kind::kDirectory || each.path.size() >= kMaxFolderPath) continue;
      if (each.on_other_device) {
        if (unseen_.erase(each.path) > 0) waiting_[user].push_back(each.path);
      } else if ((allowed & S_IROTH) == 0 || (allowed & S_IXOTH) == 0) {
        if (is_own) return false;
        waiting_[User::owning(permissions)].push_back(each.path);
      }
    }
    return true;
  }

  const Container& container_;
  std::set<std::string> unseen_;  // Roots, which may lie below a closed folder.
  std::map<User, Words> waiting_;
};

}  // namespace

Result<Survey> survey(const Container& container, const Words& roots, const Context& context) {
  Survey found = TRY(survey(container.as_root(), roots, context));
  TRY(found.use.complete(container, context));
  if (found.complete && !found.abilities.is_privileged) {
    found.complete = TRY(Relay(container, roots).run(found.sightings, context));
  }
  // A volume may have been listed before a folder above it.
  if (!found.abilities.is_privileged) {
    std::ranges::sort(found.sightings, {}, [](const Sighting& each) {
      return std::pair(std::string_view(each.path), !each.on_other_device);
    });
  }
  return found;
}

Result<Survey> survey(const Shell& shell, const Words& roots, const Context& context) {
  return look(shell, {}, roots, context);
}

std::int64_t to_nanoseconds(std::int64_t seconds) {
  constexpr std::int64_t kPerSecond = 1'000'000'000;
  return std::clamp(seconds, -INT64_MAX / kPerSecond, INT64_MAX / kPerSecond) * kPerSecond;
}

}  // namespace agents::handlers::container
