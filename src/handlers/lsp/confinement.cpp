#include "handlers/lsp/confinement.hpp"

#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <future>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"

namespace agents::lsp {
namespace {

using Paths = std::vector<fs::path>;
using enum Grant::Access;

constexpr std::string_view kSystemPaths =
    "/usr/share /usr/local/share /nix/store /dev/random /dev/urandom /dev/zero /etc/ld.so.cache "
    "/etc/localtime /etc/ssl/openssl.cnf /proc/cpuinfo /proc/meminfo /proc/stat "
    "/sys/devices/system/cpu";
constexpr std::string_view kPartsOfAnInstallation =
    "bin include lib lib32 lib64 libexec sbin pyvenv.cfg";
constexpr std::string_view kNpmFolder = "/node_modules/";
constexpr int kMaxInterpreters = 4;

// Later versions of Landlock have more rights than the system's header may know.
constexpr std::uint64_t kRightsOfVersion1 = (1U << 13U) - 1;
constexpr std::uint64_t kRefer = 1U << 13U;
constexpr std::uint64_t kTruncate = 1U << 14U;
constexpr std::uint64_t kRightsOfFiles = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                                         LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate;

void add_installation(const fs::path& prefix, Paths& paths) {
  for (const std::string_view part : split(kPartsOfAnInstallation, ' ')) {
    paths.push_back(prefix / part);
  }
}

std::optional<fs::path> find_program(std::string_view name, const fs::path& folder) {
  if (name.find('/') != std::string_view::npos) return folder / name;
  const std::string search_path = environment_variable("PATH").value_or("");
  for (const std::string_view each : split(search_path, ':')) {
    fs::path program = folder / each / name;
    if (::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

// What the #! line of a script names; empty for any other file.
std::string interpreter_of(const fs::path& program) {
  std::array<char, 256> start{};
  const auto size = File::open(program, O_RDONLY | O_NONBLOCK).and_then([&](const File& file) {
    return file.read(start);
  });
  const std::string_view line = split({start.data(), size.value_or(0)}, '\n').front();
  if (!line.starts_with("#!")) return {};
  for (const std::string_view word : split(line.substr(2), ' ')) {
    if (!word.empty() && !word.ends_with("/env") && !word.starts_with('-')) {
      return std::string(word);
    }
  }
  return {};
}

void add_program(const fs::path& program, Paths& paths) {
  const fs::path resolved = resolve_links(program).value_or(program);
  if (std::error_code ignored; fs::is_regular_file(resolved, ignored)) paths.push_back(resolved);
  // What npm installs needs the rest of its package, and the packages around that.
  if (const std::size_t at = resolved.native().find(kNpmFolder); at != std::string::npos) {
    paths.emplace_back(resolved.native().substr(0, at + kNpmFolder.size() - 1));
  }
  for (const fs::path& folder : {program.parent_path(), resolved.parent_path()}) {
    if (folder.filename() == "bin") add_installation(folder.parent_path(), paths);
    // A version manager, such as pyenv, keeps the real programs beside its shims.
    if (folder.filename() == "shims") paths.push_back(folder.parent_path());
  }
}

// A grant cannot have exceptions. So around one, each neighbour is granted instead.
void grant_around(const fs::path& place, const Paths& secrets, std::vector<Grant>& grants) {
  const std::optional<Stat> status = examine(place).value_or(std::nullopt);
  if (!status || S_ISLNK(status->st_mode)) return;
  if (std::ranges::any_of(secrets, [&](const auto& secret) { return is_within(place, secret); }))
    return;
  const bool whole =
      std::ranges::none_of(secrets, [&](const auto& secret) { return is_within(secret, place); });
  grants.push_back({place, whole ? kRead : kList, status->st_ino});
  if (whole) return;
  const auto names = open_folder(place).and_then([](const File& folder) { return folder.list(); });
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    grant_around(place / name, secrets, grants);
  }
}

std::uint64_t rights_of(Grant::Access access) {
  if (access == kWrite) return ~std::uint64_t{0};
  if (access == kList) return LANDLOCK_ACCESS_FS_READ_DIR;
  return LANDLOCK_ACCESS_FS_READ_DIR | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_EXECUTE;
}

Result<void> add_rule(const File& rules, const Grant& grant, std::uint64_t known_rights) {
  const auto file = File::open(grant.path, O_PATH | O_NOFOLLOW);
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
  return cannot("let the language server use", grant.path.native());
}

// For good, and for all that the thread starts.
Result<void> confine_this_thread(const std::vector<Grant>& grants) {
  const long version =
      ::syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version < 1) {
    return fail(ErrorCode::kUnsupported, "the language server cannot be kept inside the root",
                "this system has no Landlock, which came with Linux 5.13",
                "to run it all the same, update the resource with --confine false");
  }
  landlock_ruleset_attr known{};
  known.handled_access_fs =
      kRightsOfVersion1 | (version >= 2 ? kRefer : 0) | (version >= 3 ? kTruncate : 0);
  const File rules(
      static_cast<int>(::syscall(SYS_landlock_create_ruleset, &known, sizeof known, 0)), "rules");
  if (rules.descriptor() < 0) return os_failure(errno, "cannot confine the language server");
  for (const Grant& grant : grants) TRY(add_rule(rules, grant, known.handled_access_fs));
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::syscall(SYS_landlock_restrict_self, rules.descriptor(), 0) != 0) {
    return os_failure(errno, "cannot confine the language server");
  }
  return {};
}

}  // namespace

Paths needed_to_run(const std::vector<std::string>& command, const fs::path& folder) {
  Paths paths;
  for (const std::string_view path : split(kSystemPaths, ' ')) paths.emplace_back(path);
  for (const char* prefix : {"/", "/usr", "/usr/local"}) add_installation(prefix, paths);
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = environment_variable(variable)) add_installation(*prefix, paths);
  }
  std::string name = command.front();
  for (int depth = 0; depth <= kMaxInterpreters && !name.empty(); ++depth) {
    const std::optional<fs::path> program = find_program(name, folder);
    if (!program) break;
    add_program(*program, paths);
    name = interpreter_of(*program);
  }
  // A script, or a file of settings.
  for (const std::string& word : command) {
    if (word.starts_with('/')) add_program(word, paths);
  }
  return paths;
}

std::vector<Grant> grant_reading(const Paths& paths, const std::vector<GuardedPath>& guarded) {
  Paths secrets;
  for (const GuardedPath& guard : guarded) {
    if (!guard.readable) secrets.push_back(guard.path);
  }
  std::vector<Grant> grants;
  for (const fs::path& path : paths) {
    if (!path.is_absolute()) continue;
    if (const auto resolved = resolve_links(path)) grant_around(*resolved, secrets, grants);
  }
  return grants;
}

Result<std::unique_ptr<ChildProcess>> start_confined(ChildProcess::Options options,
                                                     const std::vector<Grant>& grants) {
  const auto start = [&]() -> Result<std::unique_ptr<ChildProcess>> {
    TRY(confine_this_thread(grants));
    return ChildProcess::start(std::move(options));
  };
  return std::async(std::launch::async, start).get();
}

}  // namespace agents::lsp
