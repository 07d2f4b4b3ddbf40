#include "support/world.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "base/text.hpp"

namespace agents::test {

std::string describe(const Error& error) {
  return std::string(to_string(error.code)) + ": " + error.message + " | " + error.cause + " | " +
         error.hint;
}

World::World() {
  std::string pattern = fs::temp_directory_path() / "agents-test-XXXXXX";
  outer_ = fs::canonical(::mkdtemp(pattern.data()));
  fs::permissions(outer_, fs::perms::others_exec, fs::perm_options::add);
  fs::create_directory(path());
  options.home = path("home");
  options.lock_timeout = std::chrono::milliseconds(200);
  restart();
}

World::~World() {
  // A command may have left upkeep at work in the state folder.
  std::ignore = run("flock \"$AGENTS_HOME\"/locks/upkeep true || true; chmod -R u+rwX .; rm -rf " +
                    shell_word(outer_.native()));
}

fs::path World::path(std::string_view relative) const {
  return relative == "." ? outer_ / "w" : outer_ / "w" / relative;
}

ResourceHandle World::resource(std::string_view name) const {
  return must(workspace().resource(name));
}

void World::restart() {
  workspace_ = must(Workspace::open(options));
}

Finished World::run(const std::string& script) const {
  put("../script", script);
  const std::string command =
      "cd " + shell_word(path().native()) + " && PATH=" + shell_word(bin_folder()) +
      ":\"$PATH\" AGENTS_HOME=" + shell_word(options.home.native()) +
      " GIT_CONFIG_GLOBAL=/dev/null GIT_AUTHOR_NAME=t GIT_COMMITTER_NAME=t EMAIL=t@example.invalid"
      " LC_ALL=C bash -e -o pipefail ../script </dev/null >../out 2>../err";
  // NOLINTNEXTLINE(cert-env33-c, concurrency-mt-unsafe): running a shell is the point.
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, get("../out"), get("../err")};
}

std::string World::sh(const std::string& script) const {
  const Finished finished = run(script);
  if (finished.status != 0) {
    throw std::runtime_error(script + "\nfailed:\n" + finished.out + finished.err);
  }
  return finished.out;
}

std::string World::sql(const std::string& database, const std::string& script) const {
  put("../sql", script);
  return sh("sqlite3 -init /dev/null -bail -cmd '.timeout 5000' " + shell_word(database) +
            " <../sql");
}

std::string World::dump(const std::string& database) const {
  return sql(database, ".dump --preserve-rowids\nPRAGMA user_version; PRAGMA integrity_check;");
}

std::string World::listing(const std::string& folder) const {
  return sh("find " + shell_word(folder) + " -printf '%y %m %P %l\\0' | sort -z; cd " +
            shell_word(folder) + "; find . -type f -print0 | sort -z | xargs -0r sha256sum");
}

void World::put(std::string_view file, std::string_view bytes) const {
  fs::create_directories(path(file).parent_path());
  std::ofstream(path(file), std::ios::binary) << bytes;
}

std::string World::get(std::string_view file) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path(file), std::ios::binary).rdbuf();
  return bytes.str();
}

bool World::exists(std::string_view file) const {
  return fs::exists(fs::symlink_status(path(file)));
}

void World::flip_byte(const fs::path& file, double fraction) const {
  std::string bytes = get(file.native());
  char& byte = bytes.at(static_cast<std::size_t>(static_cast<double>(bytes.size()) * fraction));
  byte = static_cast<char>(~static_cast<unsigned>(byte));
  put(file.native(), bytes);
}

std::vector<fs::path> World::packs() const {
  const fs::directory_iterator entries(options.home / "store/packs");
  return {fs::begin(entries), fs::end(entries)};
}

std::uint64_t World::pack_bytes() const {
  std::uint64_t total = 0;
  for (const fs::path& pack : packs()) total += fs::file_size(pack);
  return total;
}

void World::add(std::string type, std::string name, std::string_view at,
                std::vector<std::string> excludes) const {
  must(workspace().add_resource({.type = std::move(type),
                                 .name = std::move(name),
                                 .fields = {{"path", {path(at)}}},
                                 .excludes = std::move(excludes)}));
}

void World::set_read_only(const std::string& name) const {
  const std::string type = must(workspace().find_resource(name)).type;
  must(workspace().add_resource({.type = type, .name = name, .read_only = true, .update = true}));
}

std::string World::checkpoint(const std::string& selector, bool automatic) const {
  return must(workspace().checkpoint({selector}, {.automatic = automatic})).checkpoint_id;
}

std::string World::rollback(const std::string& id) const {
  return must(workspace().rollback(id)).replaced_checkpoint_id;
}

ResourceChanges World::changes_since(const std::string& id) const {
  return must(workspace().diff(id)).resources.at(0);
}

std::string random_bytes(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

}  // namespace agents::test
