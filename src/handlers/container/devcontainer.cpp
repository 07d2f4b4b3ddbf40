#include "handlers/container/devcontainer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "types/settings.hpp"

namespace agents::handlers::container {
namespace {

using types::setting;

// Through the bind mount that is nearest to the folder.
std::string place_of(const fs::path& workspace, const Inspection& container) {
  std::string place;
  std::size_t nearest = 0;
  for (const Mount& mount : container.mounts) {
    if (mount.source.empty()) continue;
    const fs::path source = resolve_links(mount.source).value_or(mount.source);
    if (!is_within(workspace, source) || source.native().size() <= nearest) continue;
    nearest = source.native().size();
    place = normal_path(workspace.lexically_relative(source).native(), mount.destination);
  }
  return place;
}

// The command ends its output with a line of JSON, which says more than its log does.
std::string complaint_of(const Reply& reply) {
  constexpr std::string_view kBefore = R"("message":")";
  constexpr std::size_t kMaxSize = 300;
  const std::size_t found = reply.out.rfind(kBefore);
  if (found == std::string::npos) return reply.errors;
  const std::string rest = reply.out.substr(found + kBefore.size(), kMaxSize);
  // It may quote a command line, whose variables can hold secrets.
  return rest.substr(0, std::min({rest.find(R"(",")"), rest.find(" -e "), rest.find(" --env"),
                                  rest.find(" --build-arg")}));
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path named_configuration(const fs::path& workspace, const std::string& name) {
  return workspace / ".devcontainer" / name / "devcontainer.json";
}

Words configuration_names(const fs::path& workspace) {
  Words names = open_folder(workspace / ".devcontainer").and_then(&File::list).value_or(Words());
  std::erase_if(names, [&](const std::string& name) {
    return !is_file(named_configuration(workspace, name));
  });
  return names;
}

}  // namespace

Result<std::string> Running::path_from(std::string_view typed) const {
  if (typed.starts_with('/') || !workspace.empty()) return container::path_from(typed, workspace);
  return fail(ErrorCode::kInvalidArgument, "the workspace folder is not mounted in the container",
              {}, "give an absolute path");
}

Result<std::string> Running::in_workspace(const std::string& path, const Place& place) const {
  if (workspace.empty() || !is_within(path, workspace)) {
    return not_covered(path, "it is outside the workspace folder");
  }
  const Mounts mounts = files.mounts_at(place);
  for (const std::string& point : mounts.points()) {
    if (!is_within(workspace, point) && (is_within(path, point) || is_within(point, path))) {
      return not_covered(point, "it is a mount of its own");
    }
  }
  return fs::path(path).lexically_relative(workspace);
}

// `ls` shows an odd byte as `?` or an escape. Then, or if it fails, a slower way gives the answer.
Result<Words> Running::list(const std::string& path, const Context& context) const {
  TRY(files.check_readable(path, context));
  const Reply reply = TRY(exec.run({"ls", "-A1", path + "/"}, context));
  if (reply.status != 0 || reply.out.find_first_of(R"(?\)") != std::string::npos) {
    return list_folder(exec, path, context);
  }
  const std::vector<std::string_view> lines = split(reply.out, '\n');
  Words names(lines.begin(), lines.end());
  std::erase(names, "");
  std::ranges::sort(names);
  return names;
}

Result<Devcontainer> Devcontainer::of(const HandlerConfig& config) {
  const std::string folder = setting(config, "workspace_folder");
  if (folder.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the resource names no workspace folder", {},
                on_command_line("give it one with --workspace-folder"));
  }
  if (const std::string name = setting(config, "config");
      contains(name, '/') || name == "." || name == "..") {
    return fail(ErrorCode::kInvalidArgument, quote(name) + " is not the name of a configuration",
                {},
                on_command_line("for .devcontainer/NAME/devcontainer.json, give --config NAME"));
  }
  const std::string program = setting(config, "docker_path");
  fs::path absolute = normal_path(TRY(absolute_path(folder)).native());
  Client engine = TRY(Client::of(program.empty() ? "docker" : program, config));
  Client command = TRY(Client::of("devcontainer", config));
  return Devcontainer(config, std::move(absolute), std::move(engine), std::move(command));
}

Result<std::optional<Running>> Devcontainer::find(const Context& context) const {
  // Each of several configurations has a container of its own.
  const fs::path file = configuration_names(folder_).empty() ? fs::path() : TRY(configuration());
  Result<std::optional<Running>> outcome;
  for (const Container& each : TRY(containers(file, context))) {
    auto found = each.inspect(context);
    if (!found) {
      outcome = Failure(std::move(found.error()));
      continue;
    }
    const Shell exec(TRY(subcommand("exec"))
                         .with({"--container-id=" + found->id, "--default-user-env-probe=none",
                                "--remote-env=LC_ALL=C", "--remote-env=QUOTING_STYLE=escape"}));
    std::string workspace = place_of(TRY(resolve_links(folder_)), *found);
    // The command takes a second to start, so the engine is asked where paths lead.
    return Running{exec, Files(exec, each.as_root(), std::move(*found), config_),
                   std::move(workspace)};
  }
  return outcome;
}

Result<Running> Devcontainer::activate(const Context& context) const {
  if (auto running = TRY(find(context))) return std::move(*running);
  const fs::path file = TRY(configuration());
  context.begin("Bringing up the container", 0);
  const Reply reply = TRY(TRY(subcommand("up")).patient().run({}, context));
  if (auto running = reply.status == 0 ? TRY(find(context)) : std::nullopt) {
    running->is_new = true;
    return std::move(*running);
  }
  return fail(
      ErrorCode::kIo, "cannot bring up the container", complaint_of(reply),
      on_command_line(fmt::format(
          "to see why, run: devcontainer up --docker-path {} --workspace-folder {} --config {}",
          shell_word(engine_.program()), shell_word(folder_.native()), shell_word(file.native()))));
}

Result<void> Devcontainer::remove(const Context& context) const {
  for (const Container& each : TRY(containers({}, context))) TRY(each.remove(context));
  return {};
}

Result<fs::path> Devcontainer::configuration() const {
  const Words names = configuration_names(folder_);
  if (const std::string name = setting(config_, "config"); !name.empty()) {
    if (std::ranges::count(names, name) > 0) return named_configuration(folder_, name);
    return fail(ErrorCode::kNotFound,
                quote(named_configuration(folder_, name).native()) + " does not exist", {},
                respell(name, names,
                        "describe the container there" + on_command_line("or change --config")));
  }
  for (const char* name : {".devcontainer/devcontainer.json", ".devcontainer.json"}) {
    if (is_file(folder_ / name)) return folder_ / name;
  }
  if (names.size() == 1) return named_configuration(folder_, names.front());
  if (!names.empty()) {
    return fail(ErrorCode::kAmbiguous,
                quote(folder_.native()) + " has several development containers",
                "they are " + quote(join(names, ", ")),
                on_command_line("choose one with --update --config NAME"));
  }
  return fail(ErrorCode::kNotFound, quote(folder_.native()) + " has no development container", {},
              "describe one in .devcontainer/devcontainer.json there");
}

Result<std::vector<Container>> Devcontainer::containers(const fs::path& file,
                                                        const Context& context) const {
  Words command = {"ps", "--all", "--quiet",
                   "--filter=label=devcontainer.local_folder=" + folder_.native()};
  if (!file.empty()) command.push_back("--filter=label=devcontainer.config_file=" + file.native());
  const Reply reply = TRY(engine_.run(command, context));
  if (reply.status != 0) {
    return reply.failure(
        "cannot list the containers",
        fmt::format("check that the engine runs: {} info", shell_word(engine_.program())));
  }
  std::vector<Container> found;
  for (const std::string_view id : split(reply.out, '\n')) {
    if (!id.empty()) found.push_back(TRY(Container::named(engine_, std::string(id))));
  }
  return found;
}

Result<Client> Devcontainer::subcommand(const std::string& name) const {
  const fs::path file = TRY(configuration());
  const bool git_root = parse_boolean(setting(config_, "mount_git_root")).value_or(true);
  return command_.with({name, "--docker-path=" + engine_.program(),
                        "--workspace-folder=" + folder_.native(), "--config=" + file.native(),
                        fmt::format("--mount-workspace-git-root={}", git_root)});
}

}  // namespace agents::handlers::container
