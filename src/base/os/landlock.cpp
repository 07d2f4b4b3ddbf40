#include "base/os/landlock.hpp"

#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errors.hpp"

namespace agents {
namespace {

// Later versions of Landlock have more rights than the system's header may know.
constexpr std::uint64_t kRightsOfVersion1 = (1U << 13U) - 1;
constexpr std::uint64_t kRefer = 1U << 13U;
constexpr std::uint64_t kTruncate = 1U << 14U;
constexpr std::uint64_t kRightsOfFiles = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                                         LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;

std::uint64_t rights_of(Grant::Access access) {
  if (access == Grant::Access::kWrite) return ~std::uint64_t{0};
  if (access == Grant::Access::kList) return LANDLOCK_ACCESS_FS_READ_DIR;
  return LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
}

Result<void> add_rule(const File& rules, const Grant& grant, std::uint64_t known_rights) {
  const auto file = File::open(grant.path, kReferenceOnly | O_NOFOLLOW);
  if (!file) return {};  // It has gone since.
  const bool is_folder = S_ISDIR(TRY(file->status()).st_mode);
  const landlock_path_beneath_attr rule{
      .allowed_access =
          rights_of(grant.access) & known_rights & (is_folder ? known_rights : kRightsOfFiles),
      .parent_fd = file->descriptor()};
  if (rule.allowed_access == 0 || ::syscall(SYS_landlock_add_rule, rules.descriptor(),
                                            LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0) {
    return {};
  }
  return cannot("grant access to", grant.path.native());
}

long landlock_version() {
  return ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
}

}  // namespace

bool has_landlock() {
  return landlock_version() >= 1;
}

Result<void> confine_this_thread(const std::vector<Grant>& grants) {
  const long version = landlock_version();
  landlock_ruleset_attr known{};
  known.handled_access_fs =
      kRightsOfVersion1 | (version >= 2 ? kRefer : 0) | (version >= 3 ? kTruncate : 0);
  const File rules(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &known, sizeof known, 0)), "rules");
  if (rules.descriptor() < 0) return os_failure(errno, "Landlock refuses the rules");
  for (const Grant& grant : grants) TRY(add_rule(rules, grant, known.handled_access_fs));
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::syscall(SYS_landlock_restrict_self, rules.descriptor(), 0) != 0) {
    return os_failure(errno, "Landlock refuses the rules");
  }
  return {};
}

}  // namespace agents
