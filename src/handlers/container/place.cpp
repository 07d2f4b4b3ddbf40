#include "handlers/container/place.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/container/container.hpp"

namespace agents::handlers::container {
namespace {

// Prints the part that exists with its links resolved, and then the rest.
constexpr std::string_view kLocate = R"(
resolve() {
  head=$1 tail=
  while [ ! -e "${head:-/}" ]; do tail=/${head##*/}$tail; head=${head%/*}; done
  head=${head:-/}
  if [ -n "$tail" ] && [ -d "$head" ] && [ ! -x "$head" ]; then
    echo "$head: Permission denied" >&2; exit 1
  fi
  readlink -f "$head" && printf '\0%s\0' "$tail" || exit
}
resolve "$1"
resolve "${1%/*}"
if [ -d "$head" ] && [ -w "$head" ]; then printf w; fi
if [ -f "$1" ]; then printf ef; elif [ -e "$1" ]; then printf eo; elif [ -L "$1" ]; then printf e; fi
printf '\0'
cat /proc/self/mountinfo)";

// `readlink` ends its answer with a newline.
std::string joined(std::string_view head, std::string_view tail) {
  return normal_path(std::string(head.substr(0, head.size() - 1)).append(tail));
}

}  // namespace

Result<Place> locate(const Shell& shell, const std::string& path, const Context& context) {
  const Reply reply = TRY(shell.run_script(kLocate, {path}, context));
  const std::vector<std::string_view> parts = split(reply.out, '\0');
  if (reply.status != 0 || parts.size() != 6) {
    return reply.failure("cannot look up " + quote(path),
                         "check its permissions, and that the container has `sh` and `readlink`");
  }
  const auto has = [&](char flag) { return contains(parts[4], flag); };
  return Place{.entry = normal_path(path.substr(path.rfind('/') + 1), joined(parts[2], parts[3])),
               .target = joined(parts[0], parts[1]),
               .exists = has('e'),
               .is_file = has('f'),
               .is_other = has('o'),
               .may_create = has('w'),
               .mount_table = std::string(parts[5])};
}

}  // namespace agents::handlers::container
