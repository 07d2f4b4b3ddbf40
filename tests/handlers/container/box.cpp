#include "handlers/container/box.hpp"

#include <fmt/core.h>

namespace agents::test {

Box::Box(const World& world, const std::string& kind, std::string name, const std::string& options,
         const std::string& command)
    : engine_(Engine::of(kind)),
      world_(world),
      client_(kind.substr(0, kind.find('_'))),
      name_(std::move(name)) {
  // Docker's client would ask Podman for a network.
  world_.sh(fmt::format("{} run -d --name {} --stop-signal KILL {} localhost/busybox {}",
                        kind == "docker" ? "docker" : "podman", name_, options, command));
}

bool Box::exists() const {
  return world_.run(client_ + " container inspect " + name_).status == 0;
}

void Box::destroy() const {
  engine("rm --force " + name_);
}

std::string Box::dump() const {
  return from_outside(R"(
    export LC_ALL=C
    all() { find . -mindepth 1 '(' -path ./proc -o -path ./sys -o -path ./dev -o -path ./etc/hostname \
      -o -path ./etc/hosts -o -path ./etc/resolv.conf -o -path ./run/.containerenv ')' -prune -o "$@"; }
    all -printf '%p %y %m %U:%G %l\n' | sort
    all -type f -exec sha256sum {} + | sort
    all ! -type l -print0 | sort -z | xargs -0 getfattr -d -m -
    all -type f -links +1 -printf '%p %D:%i\n' | sort | awk '{ if (!($NF in first)) first[$NF] = $1; print $1, first[$NF] }')");
}

std::string Box::engine(const std::string& arguments) const {
  return world_.sh(client_ + " " + arguments);
}

std::string Box::sh(const std::string& script, const std::string& user) const {
  world_.put("../inside", script);
  return engine(fmt::format("exec -i --user {} {} sh -e <../inside", user, name_));
}

// Docker's engine has process ids of its own, so the container is found by its control group.
std::string Box::from_outside(const std::string& script) const {
  return world_.sh(fmt::format(R"(
    id=$({} inspect -f '{{{{.Id}}}}' {})
    for process in $(grep -ls "$id$" /proc/[0-9]*/cgroup || :); do
      if grep -qs '^NSpid:.*[[:space:]]1$' "${{process%/*}}/status"; then first=${{process%/*}}; fi
    done
    cd "${{first:?}}/root/"
    {})",
                               client_, name_, script));
}

void Box::install_gnu() const {
  world_.sh(fmt::format(R"(
    programs=$(printf '/usr/bin/%s\n' cat chmod chown cp date find ls mkdir mv readlink rm rmdir sh stat tar wc)
    (echo "$programs"; ldd $programs | grep -oP '\s\K/\S+') | sort -u |
      tar -ch --hard-dereference -T - | {} cp - {}:/)",
                        client_, name_));
  ASSERT_THAT(sh("tar --version"), HasSubstr("GNU"));
}

void ContainerTest::start(const std::string& run_options, const std::string& add_options,
                          const std::string& command) {
  box = std::make_unique<Box>(*this, engine_kind(), "box", run_options, command);
  sh(fmt::format("agents resource add container.{} test/box --container box {}", box->client(),
                 add_options));
}

}  // namespace agents::test
