#include "base/os/attributes.hpp"

#include <fmt/core.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents {
namespace {

constexpr std::array<std::string_view, 3> kLabels = {"security.selinux", "security.ima",
                                                     "security.evm"};

// A descriptor with O_PATH only serves through its name in /proc.
template <class ByDescriptor, class ByPath, class... Arguments>
auto call_on(const File& file, ByDescriptor by_descriptor, ByPath by_path, Arguments... arguments) {
  const auto result = by_descriptor(file.descriptor(), arguments...);
  if (result >= 0 || errno != EBADF) return result;
  return by_path(fmt::format("/proc/self/fd/{}", file.descriptor()).c_str(), arguments...);
}

// The answer of a call that fills a buffer. Nothing if it fails, with errno set.
template <class Call>
std::optional<std::string> answer_of(Call call) {
  constexpr std::size_t kUsual = 256;
  constexpr std::size_t kLargest = 65536;
  for (const std::size_t room : {kUsual, kLargest}) {
    std::string buffer(room, '\0');
    const ssize_t size = call(buffer.data(), room);
    if (size >= 0) return buffer.substr(0, static_cast<std::size_t>(size));
    if (errno != ERANGE) break;
  }
  return std::nullopt;
}

bool change_mode(const File& file, mode_t mode) {
  return call_on(file, ::fchmod, ::chmod, mode) == 0;
}

// Returns the bits of the mode that must not be set without the owner or group that was refused.
mode_t give_to(const File& file, const Permissions& present, const Permissions& wanted) {
  const auto change = [&](uid_t owner) {
    return ::fchownat(file.descriptor(), "", owner, wanted.group, AT_EMPTY_PATH) == 0;
  };
  if ((present.owner == wanted.owner && present.group == wanted.group) || change(wanted.owner)) {
    return 0;
  }
  const bool has_group = present.group == wanted.group || change(present.owner);
  return (present.owner == wanted.owner ? 0 : mode_t{S_ISUID}) | (has_group ? 0 : mode_t{S_ISGID});
}

// Returns the bits of the mode that must not be set: without their ACL, those of its mask would
// become the group's.
Result<mode_t> set_attributes(const File& file, const Attributes& wanted, mode_t common_mode) {
  const Attributes present = TRY(read_attributes(file));
  if (present == wanted) return 0;
  // Most attributes take the right to write, which setting the ACL may end. So that comes last.
  change_mode(file, common_mode | S_IWUSR);
  for (const auto& [name, value] : present) {
    if (!wanted.contains(name)) call_on(file, ::fremovexattr, ::removexattr, name.c_str());
  }
  const auto set = [&](const Attributes::value_type& attribute) {
    const auto& [name, value] = attribute;
    const auto old = present.find(name);
    return (old != present.end() && old->second == value) ||
           call_on(file, ::fsetxattr, ::setxattr, name.c_str(), value.data(), value.size(), 0) == 0;
  };
  for (const auto& attribute : wanted) {
    if (attribute.first != kAccessAcl) set(attribute);
  }
  const auto acl = wanted.find(std::string(kAccessAcl));
  return acl == wanted.end() || set(*acl) ? 0 : mode_t{S_IRWXG};
}

}  // namespace

Result<Attributes> read_attributes(const File& file) {
  Attributes attributes;
  const auto names = answer_of([&](char* buffer, std::size_t room) {
    return call_on(file, ::flistxattr, ::listxattr, buffer, room);
  });
  if (!names && errno == ENOTSUP) return attributes;
  if (!names) return cannot("list the attributes of", file.name());
  for (const std::string_view word : split(*names, '\0')) {
    if (word.empty() || std::ranges::find(kLabels, word) != kLabels.end()) continue;
    std::string name(word);
    auto value = answer_of([&](char* buffer, std::size_t room) {
      return call_on(file, ::fgetxattr, ::getxattr, name.c_str(), buffer, room);
    });
    if (value) {
      attributes[std::move(name)] = std::move(*value);
    } else if (errno != ENODATA) {
      return cannot("read the attributes of", file.name());
    }
  }
  return attributes;
}

Result<void> apply_metadata(const File& file, const Permissions& permissions,
                            const std::optional<Attributes>& attributes) {
  const Permissions present = Permissions::of(TRY(file.status()));
  // A change of owner clears set-id bits and capabilities, so it comes first.
  mode_t mode = permissions.mode & ~give_to(file, present, permissions);
  if (attributes) mode &= ~TRY(set_attributes(file, *attributes, mode & present.mode));
  if (Permissions::of(TRY(file.status())).mode == mode || change_mode(file, mode)) return {};
  return cannot("set the mode of", file.name());
}

}  // namespace agents
