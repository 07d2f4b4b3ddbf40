#include "base/os/reflink.hpp"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/os/subprocess.hpp"

namespace agents {
namespace {

bool share_blocks(const File& from, const File& to) {
  return ::ioctl(to.descriptor(), FICLONE, from.descriptor()) == 0;
}

}  // namespace

bool can_reflink(const fs::path& source, const fs::path& folder) {
  // Device numbers would not do: each Btrfs subvolume has its own.
  struct statfs here{};
  struct statfs there{};
  if (::statfs(source.c_str(), &here) != 0 || ::statfs(folder.c_str(), &there) != 0 ||
      here.f_type != there.f_type) {
    return false;
  }
  const auto from = File::anonymous(folder);
  const auto to = File::anonymous(folder);
  return from && to && share_blocks(*from, *to);
}

void reflink(const File& from, const File& to, const std::string& name) {
  const auto source = from.open_child(name, O_RDONLY | O_NONBLOCK);
  if (!source) return;
  const auto copy = to.open_child(name, O_WRONLY | O_CREAT | O_EXCL);
  if (copy && !share_blocks(*source, *copy)) ::unlinkat(to.descriptor(), name.c_str(), 0);
}

void reflink_locked(const fs::path& from, const fs::path& to, const Context& context) {
  const auto copied = run_program(
      {.arguments = {"cp", "--reflink=always", "--no-dereference", "-T", "--", from, to}}, context);
  if (!copied || copied->status != 0) ::unlink(to.c_str());
}

}  // namespace agents
