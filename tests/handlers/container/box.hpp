#pragma once

#include <memory>
#include <string>

#include "handlers/container/engine.hpp"
#include "support/database.hpp"

namespace agents::test {

// A container of the image localhost/busybox, on an engine of that kind.
class Box final : public Subject {
 public:
  Box(const World& world, const std::string& kind, std::string name,
      const std::string& options = {}, const std::string& command = "sleep 3600");

  [[nodiscard]] FieldValues fields() const override { return {{"container", {name_}}}; }
  [[nodiscard]] std::string location() const override { return name_; }
  [[nodiscard]] bool exists() const override;
  void destroy() const override;
  // The files as this machine's programs see them in the running container, its mounts included:
  // with owners, attributes and which names share a file.
  [[nodiscard]] std::string dump() const override;

  [[nodiscard]] const std::string& client() const { return client_; }
  // NOLINTBEGIN(modernize-use-nodiscard)
  std::string engine(const std::string& arguments) const;
  std::string sh(const std::string& script, const std::string& user = "0") const;
  // A script of this machine, in the container's root folder.
  std::string from_outside(const std::string& script) const;
  // NOLINTEND(modernize-use-nodiscard)
  // Puts this machine's GNU programs before BusyBox's.
  void install_gnu() const;

 private:
  std::shared_ptr<Engine> engine_;
  const World& world_;
  std::string client_;
  std::string name_;
};

class ContainerTest : public WorldTest {
 protected:
  // Runs the container `box`, which is the resource `test/box`.
  void start(const std::string& run_options = {}, const std::string& add_options = {},
             const std::string& command = "sleep 3600");

  [[nodiscard]] virtual std::string engine_kind() const { return "podman"; }
  [[nodiscard]] ResourceHandle it() const { return resource("test/box"); }

  std::unique_ptr<Box> box;
};

class OnAnEngine : public ContainerTest, public testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] std::string engine_kind() const override { return GetParam(); }
};

inline constexpr const char* kOddFiles = R"sh(
  mkdir -p /odd/folder/deep /odd/empty /odd/private; cd /odd
  for name in 'two
lines' ' $(touch pwned) "*" ' -rf 'back\slash' é "$(printf 'latin\351')" "$(printf '%0200d' 1)"; do
    echo "$name" >"./$name"; echo x >"folder/deep/$name"
  done
  head -c 300000 /dev/urandom >large; : >nothing; ln large twin
  ln -s "$(printf '%0200d' 2)" dangling; ln -s folder link; echo 1 >file
  echo 1 >owned; chown 3000000:1000 owned private; chown -h 1000:1000 link
  chmod 4750 owned; chmod 700 private)sh";

inline constexpr const char* kHavoc = R"sh(
  cd /odd; rm -r folder link file owned private twin ./-rf two* latin* dangling 0*
  echo 1 >folder; mkdir -p link/new file; ln -s /etc private; chmod 711 empty; chmod 600 nothing
  echo more >>large; echo 1 >"new$(printf '\351')"; mkdir "/new
folder"; echo x >>/etc/os-release)sh";

}  // namespace agents::test
