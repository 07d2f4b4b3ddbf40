#include "handlers/container/files.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/os/seekable_input.hpp"
#include "base/text.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::handlers::container {
namespace {

constexpr std::size_t kBufferSize = std::size_t{256} << 10U;
constexpr int kNoRegularFile = 65;  // As kRead exits.

// Not `ls`, which garbles some names. A pattern that matches nothing stays as it is.
constexpr std::string_view kList = R"(
matches() { if [ -e "$1" ] || [ -L "$1" ]; then printf '%s\0' "$@"; fi; }
if [ ! -d "$1" ]; then ls -d "$1" >/dev/null && printf '%s\0' "${1##*/}"; exit; fi
[ -r "$1" ] && cd "$1" 2>/dev/null || { echo "$1: Permission denied" >&2; exit 1; }
matches * && matches .[!.]* && matches ..?*)";

// Takes the folder, or a file in it, and then names. It prints the mode in hex, and the size.
constexpr std::string_view kDetails = R"(
cd "$1" 2>/dev/null || cd "${1%/*}/" || exit
shift
exec stat -c '%f %s' -- "$@")";

constexpr std::string_view kRead = R"(
if [ -e "$1" ] && [ ! -f "$1" ]; then exit 65; fi
exec cat "$1")";

// Takes the path, a temporary path, the size, and whether the file is a mount point, which cannot
// be replaced. The input also ends if the client dies, so it is counted; BusyBox's `wc` would
// read it all again for that. A failure reads it to its end, or Podman might report the broken
// pipe in place of the cause.
// A rename keeps nothing of the old file. So it is overwritten, unless it has one name and GNU's
// `cp` can pass on all else about it, or it cannot be opened.
constexpr std::string_view kWrite = R"sh(
set -e
trap 'rm -f "$2"; cat >/dev/null' EXIT
umask 022
mkdir -p "${1%/*}/"
if [ -f "$1" ]; then umask 077; fi
cat >"$2"
[ "$(stat -c %s "$2" 2>/dev/null || wc -c <"$2")" -eq "$3" ] ||
  { echo "the data arrived incomplete" >&2; exit 1; }
if [ "$4" = mounted ]; then cat "$2" >"$1"; exit; fi
if [ -f "$1" ] && ! {
  cp --attributes-only --preserve=mode,ownership,xattr "$1" "$2" 2>/dev/null &&
    [ "$(stat -c '%h %u %g' "$1")" = "$(stat -c '%h %u %g' "$2")" ]
}; then
  mode=$(stat -c %a "$1") written=
  [ -w "$1" ] || chmod u+w "$1" 2>/dev/null || :
  if [ -r "$2" ] && cat "$2" 2>/dev/null >"$1"; then written=yes; fi
  [ "$(stat -c %a "$1")" = "$mode" ] || chmod "$mode" "$1" 2>/dev/null || :
  [ -z "$written" ] || exit 0
  chown "$(stat -c %u:%g "$1")" "$2" 2>/dev/null || mode=$(printf %o $((0$mode & 01777)))
  chmod "$mode" "$2"
fi
mv -f "$2" "$1")sh";

Result<void> pump(const ByteSource& source, const ByteSink& sink, const Context& context) {
  std::vector<char> buffer(kBufferSize);
  while (const std::size_t size = TRY(source(buffer))) {
    TRY(context.check());
    TRY(sink({buffer.data(), size}));
  }
  return {};
}

Failure no_regular_file(const std::string& path) {
  return fail(ErrorCode::kInvalidArgument, quote(path) + " is not a regular file", {},
              "name a file" + see(Action::kList));
}

// Engines exit with other statuses, or spell it in lower case.
Failure failed_to(std::string_view action, const std::string& path, const Reply& reply) {
  if (reply.status <= 2 && reply.errors.ends_with(": No such file or directory")) {
    return fail(ErrorCode::kNotFound, quote(path) + " does not exist", {}, see(Action::kList));
  }
  return reply.failure(
      fmt::format("cannot {} {}", action, quote(path)),
      "check its permissions, and that the container has `sh` and its usual tools");
}

Result<void> check_changeable(const std::string& path) {
  if (!is_the_kernels(path)) return {};
  return fail(ErrorCode::kInvalidArgument, quote(path) + " belongs to the kernel", {},
              "choose a path outside /dev, /proc and /sys");
}

}  // namespace

Result<std::string> path_from(std::string_view typed, std::string_view base) {
  if (!contains(typed, '\0')) return normal_path(typed, base);
  return fail(ErrorCode::kInvalidArgument, "a path cannot hold a NUL byte", {}, "leave it out");
}

Result<void> check_names_a_file(std::string_view typed) {
  if (normal_path(typed) != "/" && !typed.ends_with('/')) return {};
  return fail(ErrorCode::kInvalidArgument, "no file was named", {},
              "give the path of the file to write");
}

Result<void> check_names_a_child(std::string_view typed) {
  if (normal_path(typed) != "/") return {};
  return fail(ErrorCode::kInvalidArgument, "nothing inside the resource was named", {},
              "give the path to delete" + see(Action::kList));
}

Result<Words> list_folder(const Shell& shell, const std::string& path, const Context& context) {
  const Reply reply = TRY(shell.run_script(kList, {path}, context));
  if (reply.status != 0) return failed_to("list", path, reply);
  Words names;
  for (const std::string_view name : split(reply.out, '\0')) {
    if (!name.empty()) names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

void add_details(const Shell& shell, const std::string& path, std::vector<Child>& children,
                 const Context& context) {
  Words names;
  std::ranges::transform(children, std::back_inserter(names), &Child::name);
  std::size_t first = 0;
  for (const Words& batch : in_batches({path}, names)) {
    const std::size_t count = batch.size() - 1;
    const Reply reply = shell.run_script(kDetails, batch, context).value_or(Reply());
    const std::vector<std::string_view> lines = split(trim(reply.out), '\n');
    for (std::size_t i = 0; i < count && lines.size() == count; ++i) {
      const auto size = parse_integer(trim(split(lines[i], ' ').back()));
      children[first + i].is_folder = lines[i].starts_with('4');
      if (size && lines[i].starts_with('8')) {
        children[first + i].size = static_cast<std::uint64_t>(*size);
      }
    }
    first += count;
  }
}

WriteResult written_to(const std::string& path, std::uint64_t size) {
  return {.message = fmt::format("wrote {} to {}", count_of(size, "byte"), quote(path)),
          .bytes_written = size};
}

DeleteResult removal_of(const std::string& path, bool existed) {
  return {existed ? "deleted " + quote(path) : quote(path) + " does not exist", existed};
}

Failure not_covered(const std::string& path, const std::string& why) {
  return fail(ErrorCode::kConflict,
              fmt::format("{} is left out of checkpoints, as {}", quote(path), why),
              "changing it could not be undone",
              on_command_line("to go ahead anyway, add --no-checkpoint"));
}

Result<Place> Files::locate(const std::string& path, const Context& context) const {
  return container::locate(scout_, path, context);
}

Mounts Files::mounts_at(const Place& place) const {
  return {container_, place.mount_table, config_.guarded};
}

Result<void> Files::check_readable(const std::string& path, const Context& context) const {
  const Mounts mounts = mounts_at({});
  if (std::ranges::all_of(mounts.guarded(), &GuardedPath::readable)) return {};
  return mounts.check_allowed(TRY(locate(path, context)).target, Use::kRead);
}

Result<Place> Files::to_write(const std::string& path, const Context& context) const {
  Place place = TRY(locate(path, context));
  TRY(check_changeable(place.target));
  TRY(mounts_at(place).check_allowed(place.target, Use::kWrite));
  if (place.is_other) return no_regular_file(path);
  return place;
}

Result<Place> Files::to_remove(const std::string& path, const Context& context) const {
  Place place = TRY(locate(path, context));
  TRY(check_names_a_child(place.entry));
  TRY(check_changeable(place.entry));
  const Mounts mounts = mounts_at(place);
  TRY(mounts.check_allowed(place.entry, Use::kRemove));
  // `rm` would empty it, and only then fail.
  for (const std::string& point : mounts.points()) {
    if (!is_within(point, place.entry)) continue;
    return fail(ErrorCode::kInvalidArgument, quote(point) + " is a mount, which cannot be deleted",
                {}, "name what is inside it or beside it");
  }
  return place;
}

Result<void> Files::read(const std::string& path, const ByteSink& sink, const Context& context,
                         const fs::path& root) const {
  TRY(check_readable(path, context));
  if (!config_.hidden.empty()) {
    const tree::HiddenPaths hidden(config_.hidden);
    const fs::path target = TRY(locate(path, context)).target;
    for (const fs::path& each : {fs::path(path), target}) {
      if (hidden.hides((is_within(each, root) ? each.lexically_relative(root) : each).native())) {
        return tree::refuse_hidden(path);
      }
    }
  }
  const auto pass_on = [&](const ByteSource& output) { return pump(output, sink, context); };
  const Reply reply = TRY(worker_.run_script(kRead, {path}, context, {.drain = pass_on}));
  if (reply.status == kNoRegularFile) return no_regular_file(path);
  if (reply.status != 0) return failed_to("read", path, reply);
  return {};
}

Result<WriteResult> Files::write(const Place& place, const ByteSource& source,
                                 const Context& context) const {
  const SeekableInput content = TRY(SeekableInput::of(source, config_.scratch, context));
  const std::string& path = place.target;
  const Words arguments = {path, fs::path(path).replace_filename(temporary_name()),
                           std::to_string(content.size()),
                           mounts_at(place).points().contains(path) ? "mounted" : "plain"};
  const auto feed = [&](const ByteSink& input) { return pump(content.stream(), input, context); };
  const Reply reply = TRY(worker_.run_script(kWrite, arguments, context, {.feed = feed}));
  if (reply.status != 0) return failed_to("write", path, reply);
  return written_to(path, content.size());
}

Result<DeleteResult> Files::remove(const Place& place, const Context& context) const {
  if (!place.exists) return removal_of(place.entry, false);
  const Reply reply = TRY(worker_.run({"rm", "-rf", place.entry}, context));
  if (reply.status != 0) return failed_to("delete", place.entry, reply);
  return removal_of(place.entry, true);
}

}  // namespace agents::handlers::container
