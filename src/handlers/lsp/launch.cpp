#include "handlers/lsp/launch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/command_words.hpp"
#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/os/paths.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/directory/file_operations.hpp"
#include "handlers/lsp/protocol.hpp"

namespace agents::lsp {
namespace {

constexpr std::int64_t kMaxTimeoutSeconds = 86400;

std::string_view setting(const Settings& settings, std::string_view name) {
  const auto found = settings.find(name);
  return found == settings.end() ? std::string_view() : found->second;
}

// Empty if it cannot be read.
std::string content_of(std::string_view file, const fs::path& root, const HandlerConfig& config) {
  std::string bytes;
  const auto path =
      handlers::ConfinedPath::resolve(root, file, handlers::Use::kRead, config.guarded);
  return path && read_bytes(*path, append_to(bytes), {}) ? bytes : std::string();
}

// The folder that a compilation database was made for, judging by a file that both have.
std::optional<fs::path> root_named_by(const Json& commands, const ProjectFiles& files) {
  for (const Json& command : commands.items()) {
    const fs::path folder = command["directory"].text().value_or("");
    const fs::path file = (folder / command["file"].text().value_or("")).lexically_normal();
    fs::path above;
    for (const fs::path& name : file.parent_path()) {
      above /= name;
      if (files.entries().contains(file.lexically_relative(above))) return above;
    }
  }
  return std::nullopt;
}

std::string as_in_json(const fs::path& path) {
  const std::string quoted = JsonWriter().text(path.native()).take();
  return quoted.substr(1, quoted.size() - 2);
}

// A database names absolute paths, so the one in a sandbox leads to the original. Empty if there
// is nothing to correct.
std::string relocated(const std::string& database, const ProjectFiles& files) {
  const std::string here = as_in_json(files.root());
  if (contains(database, here + "/")) return {};
  const auto old_root = root_named_by(Json::parse(database).value_or(Json()), files);
  if (!old_root || !old_root->has_filename() || *old_root == files.root()) return {};
  const std::string there = as_in_json(*old_root);
  std::string moved;
  std::size_t done = 0;
  for (auto at = database.find(there); at != std::string::npos; at = database.find(there, at + 1)) {
    const char next = database[at + there.size()];
    if (at < done || std::string_view(R"(/ "\)").find(next) == std::string_view::npos) continue;
    moved.append(database, done, at - done).append(here);
    done = at + there.size();
  }
  return moved.append(database, done);
}

// For files that no database describes. Left alone, clangd takes every .h for Objective-C++, where
// a function is another symbol than in the .c beside it.
std::vector<std::string> fallback_flags(const ProjectFiles& files) {
  bool has_c = false;
  bool has_cpp = false;
  bool has_other = false;
  for (const auto& [file, entry] : files.entries()) {
    const Language language = language_of(file);
    if (!entry.searched || language.family != kCFamily || file.ends_with(".h")) continue;
    has_c = has_c || language.id == "c";
    has_cpp = has_cpp || language.id == "cpp";
    has_other = has_other || (language.id != "c" && language.id != "cpp");
  }
  std::vector<std::string> flags;
  if (has_c && !has_cpp && !has_other) flags = {"-xc"};
  if (has_cpp && !has_c && !has_other) flags = {"-xc++", "-std=gnu++20"};
  for (const char* folder : {"", "include", "src"}) {
    flags.push_back(fmt::format("-I{}", (files.root() / folder).native()));
  }
  return flags;
}

void prepare_clangd(const HandlerConfig& config, const ProjectFiles& files, Launch& launch) {
  std::vector<std::string>& command = launch.settings.command;
  const auto has_flag = [&](std::string_view name) { return contains(join(command, " "), name); };
  // The background index would be stored in the project, and never says when it is complete.
  if (!has_flag("-background-index")) command.emplace_back("--background-index=false");
  if (!has_flag("-limit-references")) command.emplace_back("--limit-references=0");
  if (!has_flag("-log=")) command.emplace_back("--log=error");

  JsonWriter options;
  options.begin_object().key("fallbackFlags").texts(fallback_flags(files)).end_object();
  launch.options = options.take();

  std::string database = content_of("compile_commands.json", files.root(), config);
  if (database.empty()) database = content_of("build/compile_commands.json", files.root(), config);
  if (!has_flag("-compile-commands-dir")) launch.compile_commands = relocated(database, files);
  launch.configuration = join({database, content_of("compile_flags.txt", files.root(), config),
                               content_of(".clangd", files.root(), config)},
                              "\n");
}

}  // namespace

Result<ServerSettings> ServerSettings::of(const Settings& settings) {
  ServerSettings checked{.command = TRY(split_command(setting(settings, "command")))};
  if (const std::string_view text = setting(settings, "timeout"); !text.empty()) {
    const std::int64_t seconds = parse_integer(text).value_or(0);
    if (seconds < 1 || seconds > kMaxTimeoutSeconds) {
      return fail(
          ErrorCode::kInvalidArgument, quote(text) + " is no timeout", {},
          on_command_line(fmt::format("give --timeout from 1 to {} seconds", kMaxTimeoutSeconds)));
    }
    checked.timeout = std::chrono::seconds(seconds);
  }
  checked.confine = parse_boolean(setting(settings, "confine")).value_or(true);
  for (const std::string_view path : split(setting(settings, "allow_read"), ':')) {
    if (path.empty()) continue;
    if (!path.starts_with('/') && !path.starts_with("~/")) {
      return fail(ErrorCode::kInvalidArgument, quote(path) + " is not an absolute path", {},
                  on_command_line("give --allow-read absolute paths, with colons between them"));
    }
    checked.allow_read.push_back(TRY(absolute_path(path)));
  }
  return checked;
}

Result<Launch> Launch::of(const HandlerConfig& config, const ProjectFiles& files) {
  Launch launch{.root = files.root(), .scratch = config.scratch};
  launch.settings = TRY(ServerSettings::of(config.settings));
  std::vector<fs::path> readable = needed_to_run(launch.settings.command, launch.root);
  std::ranges::copy(launch.settings.allow_read, std::back_inserter(readable));
  readable.push_back(launch.root);
  launch.grants = grant_reading(readable, config.guarded);
  if (fs::path(launch.settings.command.front()).filename().native().starts_with("clangd")) {
    prepare_clangd(config, files, launch);
  }
  return launch;
}

}  // namespace agents::lsp
