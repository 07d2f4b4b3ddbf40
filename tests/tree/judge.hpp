#pragma once

#include <string>

#include "base/text.hpp"
#include "support/world.hpp"

namespace agents::test {

// All that a rollback returns of a folder, as the system's own tools see it.
inline std::string full_listing(const World& world, const std::string& folder) {
  return world.sh("cd " + shell_word(folder) + R"sh(
    sorted() { find . "$@" -print0 | sort -z; }
    find . -printf '%y %m %U:%G %P %l\n' | sort
    sorted -type f | xargs -0r sha256sum
    sorted ! -type l | xargs -0 getfacl -n
    sorted ! -type l | xargs -0 getfattr -d -m - -e hex
    sorted -type f -links +1 | xargs -0r stat -c '%i %n' | awk '!($1 in first) { first[$1] = NR } { $1 = first[$1]; print }'
    sorted -type f -size +1M | xargs -0r stat -c '%b %n' | awk '{ $1 = int($1 / 1024); print }')sh");
}

// Runs the script in the folder "user", as a user who is not root and has `agents` there.
inline Finished run_unprivileged(const World& world, const std::string& script) {
  world.put("story", "export AGENTS_HOME=$PWD/state PATH=$PWD:$PATH; umask 022\n" + script);
  return world.run(R"sh(mkdir -p user; cp "$(command -v agents)" user; cd user
    if ((EUID == 0)); then chown nobody .; as='setpriv --reuid=nobody --regid=nogroup --clear-groups'; fi
    $as bash -e ../story)sh");
}

}  // namespace agents::test
