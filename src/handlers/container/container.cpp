#include "handlers/container/container.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::handlers::container {
namespace {

using nlohmann::json;

// Null if it is not there.
const json& member(const json& object, std::string_view name) {
  static const json kNull;
  const auto found = object.find(name);
  return found == object.end() ? kNull : *found;
}

std::string text_of(const json& object, std::string_view name) {
  const json& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : std::string();
}

Words programs_of(const json& record) {
  const json& config = member(record, "Config");
  std::string name = text_of(record, "Path");
  // With --init, Podman names its own program here, and the container's after a `--`.
  const json& arguments = member(record, "Args");
  if (name.ends_with("/podman-init") && arguments.is_array() && arguments.size() > 1 &&
      arguments[1].is_string()) {
    name = arguments[1];
  }
  const std::string base = normal_path(text_of(config, "WorkingDir"));
  if (contains(name, '/')) return {normal_path(name, base)};
  std::string search = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  for (const json& each : member(config, "Env")) {
    if (each.is_string() && each.get<std::string>().starts_with("PATH=")) search = each;
  }
  search.erase(0, search.find('=') + 1);
  Words programs;
  for (const std::string_view folder : split(search, ':')) {
    programs.push_back(normal_path(name, normal_path(folder, base)));
  }
  return programs;
}

Inspection inspection_of(const json& record) {
  const json& config = member(record, "Config");
  const json& host = member(record, "HostConfig");
  Inspection found{.id = text_of(record, "Id"),
                   .image = text_of(config, "Image"),
                   .image_id = text_of(record, "Image"),
                   .programs = programs_of(record),
                   .has_network = text_of(host, "NetworkMode") != "none",
                   .is_read_only = member(host, "ReadonlyRootfs") == true,
                   .maps_users = !text_of(host, "UsernsMode").empty(),
                   .is_podmans = text_of(host, "Runtime") == "oci",
                   .goes_when_stopped = member(host, "AutoRemove") == true};
  for (const json& mount : member(record, "Mounts")) {
    found.mounts.push_back({normal_path(text_of(mount, "Destination")),
                            text_of(mount, "Type") == "bind" ? text_of(mount, "Source") : "",
                            text_of(mount, "Type") == "tmpfs", member(mount, "RW") == false});
  }
  for (const auto& each : member(host, "Tmpfs").items()) {
    found.mounts.push_back({.destination = normal_path(each.key()), .is_in_memory = true});
  }
  for (const auto& each : member(config, "Labels").items()) found.labels.push_back(each.key());
  return found;
}

bool says_it_is_missing(const Reply& reply) {
  return std::ranges::any_of(
      std::array{"no such container", "no such object", "no such image", "image not known"},
      [&](std::string_view words) { return reply.mentions(words); });
}

Failure not_running(const Container& container, const std::string& state) {
  return fail(ErrorCode::kConflict, "the container " + quote(container.name()) + " is not running",
              "its state is " + quote(state),
              next_step(Action::kStartServer,
                        fmt::format("run: {} {} {}", shell_word(container.client().program()),
                                    state == "paused" ? "unpause" : "start", container.name())));
}

}  // namespace

std::string User::text() const {
  return fmt::format("{}:{}", id, group);
}

Result<Container> Container::named(Client client, std::string name) {
  if (name.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the resource names no container", {},
                on_command_line("give it one with --container"));
  }
  const auto is_allowed = [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '.' || c == '-';
  };
  if (!is_alphanumeric(name.front()) || !std::ranges::all_of(name, is_allowed)) {
    return fail(ErrorCode::kInvalidArgument, quote(name) + " is no container's name or id", {},
                fmt::format("see: {} ps", shell_word(client.program())));
  }
  return Container(std::move(client), std::move(name));
}

Result<Inspection> Container::inspect_any(const Context& context) const {
  const std::string program = shell_word(client_.program());
  const Reply reply = TRY(client_.run({"container", "inspect", name_}, context));
  if (reply.status != 0 && says_it_is_missing(reply)) {
    return fail(ErrorCode::kNotFound, "there is no container " + quote(name_), {},
                on_command_line(fmt::format("see: {} ps --all", program)));
  }
  const json records = json::parse(reply.out, nullptr, false);
  if (reply.status != 0 || !records.is_array() || records.empty()) {
    return reply.failure("cannot inspect the container " + quote(name_),
                         fmt::format("check that the engine runs: {} info", program));
  }
  const std::string state = text_of(member(records.front(), "State"), "Status");
  if (state == "paused") return not_running(*this, state);
  Inspection found = inspection_of(records.front());
  using enum Inspection::State;
  if (state != "running") found.state = state == "restarting" ? kRestarting : kStopped;
  return found;
}

Result<Inspection> Container::inspect(const Context& context) const {
  Inspection found = TRY(inspect_any(context));
  if (found.is_running()) return found;
  return not_running(*this, found.state == Inspection::State::kStopped ? "stopped" : "restarting");
}

// Its own working folder may have been deleted.
Shell Container::as_its_user() const {
  return Shell(client_.with({"exec", "--interactive", "--workdir=/", name_}));
}

Shell Container::as(const User& user) const {
  return Shell(client_.with({"exec", "--workdir=/", "--user=" + user.text(), name_}));
}

Shell Container::with_input_as(const User& user) const {
  return Shell(
      client_.with({"exec", "--interactive", "--workdir=/", "--user=" + user.text(), name_}));
}

std::optional<Shell> Container::at_its_volumes(const Inspection& inspection) const {
  if (inspection.maps_users) return std::nullopt;
  return Shell(client_.with({"run", "--rm", "--pull=never", "--network=none", "--no-healthcheck",
                             "--workdir=/", "--user=0:0", "--volumes-from=" + name_,
                             "--entrypoint=", inspection.image_id}));
}

Result<void> Container::start(const Context& context) const {
  const Reply reply = TRY(client_.run({"start", name_}, context));
  if (reply.status == 0) return {};
  return reply.failure("cannot start the container " + quote(name_));
}

Result<void> Container::stop(const Context& context) const {
  const Reply reply = TRY(client_.run({"stop", "-t", "0", name_}, context));
  if (reply.status == 0) return {};
  return reply.failure("cannot stop the container " + quote(name_));
}

Result<void> Container::copy_to(const Container& copy, const Context& context) const {
  const Inspection original = TRY(inspect(context));
  const Client client = client_.patient();
  const std::string image = copy.image_of_copy();
  // No pause: the restore that follows sets right what changes meanwhile.
  Reply reply = TRY(client.run({"commit", "--pause=false", name_, image}, context));
  if (reply.status != 0) return reply.failure("cannot commit the container " + quote(name_));

  Words run = {"run",
               "--detach",
               "--name=" + copy.name_,
               "--pull=never",
               "--no-healthcheck",
               "--stop-signal=KILL",
               "--entrypoint=sleep"};
  if (!original.has_network) run.emplace_back("--network=none");
  // By their labels, Compose and proxies would take the copy for the original.
  for (const std::string& key : original.labels) run.push_back(fmt::format("--label={}=", key));
  run.insert(run.end(), {image, std::to_string(INT32_MAX)});
  reply = TRY(client.run(run, context));
  if (reply.status == 0) return {};
  return reply.failure("cannot start a copy of " + quote(name_), "it needs the program `sleep`");
}

Result<void> Container::remove(const Context& context) const {
  const Reply reply = TRY(client_.run({"rm", "--force", "--volumes", name_}, context));
  if (reply.status == 0 || says_it_is_missing(reply)) return {};
  return reply.failure("cannot remove the container " + quote(name_));
}

Result<void> Container::remove_copy(const Context& context) const {
  TRY(remove(context));
  const Reply reply = TRY(client_.run({"rmi", image_of_copy()}, context));
  if (reply.status == 0 || says_it_is_missing(reply)) return {};
  return reply.failure("cannot remove the image " + quote(image_of_copy()));
}

std::string normal_path(std::string_view path, std::string_view base) {
  std::string normal(path.starts_with('/') || base == "/" ? "" : base);
  for (const std::string_view name : split(path, '/')) {
    if (name == "..") {
      if (!normal.empty()) normal.erase(normal.rfind('/'));
    } else if (!name.empty() && name != ".") {
      normal.append("/").append(name);
    }
  }
  return normal.empty() ? "/" : normal;
}

std::string folder_of_path(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

}  // namespace agents::handlers::container
