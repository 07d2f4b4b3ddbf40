#include "handlers/lsp/confinement.hpp"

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

void add_installation(const fs::path& prefix, Paths& paths) {
  for (const std::string_view part : split(kPartsOfAnInstallation, ' ')) {
    paths.push_back(prefix / part);
  }
}

std::optional<fs::path> find_program(std::string_view name, const fs::path& folder) {
  if (contains(name, '/')) return folder / name;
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
    if (!has_landlock()) {
      return fail(
          ErrorCode::kUnsupported, "the language server cannot be kept inside the root",
          "this system has no Landlock, which came with Linux 5.13",
          on_command_line("to run it all the same, update the resource with --confine false"));
    }
    TRY(retitled(confine_this_thread(grants), "cannot confine the language server"));
    return ChildProcess::start(std::move(options));
  };
  return std::async(std::launch::async, start).get();
}

}  // namespace agents::lsp
