#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <future>

#include "base/findings.hpp"
#include "base/os/file.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/field_flags.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "output/registry.hpp"

namespace agents::cli {
namespace {

Result<std::vector<Option>> field_options(std::string_view type) {
  const TypeRegistryMap registry = TRY(TRY(Workspace::open()).types());
  const std::string wanted = type.empty() ? "" : TRY(find_type(type, registry)).name;
  std::vector<Option> options;
  for (const auto& [name, definition] : registry) {
    if (!wanted.empty() && name != wanted) continue;
    for (FieldFlag& flag : flags_of(TRY(resolve_fields(name, registry)))) {
      if (!wanted.empty() && !flag.in_help) continue;
      const auto same = std::ranges::find(options, flag.option.name, &Option::name);
      if (same == options.end()) {
        options.push_back(std::move(flag.option));
      } else if (flag.option.repeats) {
        same->repeats = true;
      }
    }
  }
  return options;
}

std::vector<Option> own_options() {
  return {
      {"read-only", "", "Refuse writes, deletes and rollbacks"},
      {"exclude", "PATTERN", "Leave out of checkpoints, as in .gitignore", '\0', true},
      {"volatile", "PATTERN", "Tables or paths that are no part of a step, a revert or a conflict",
       '\0', true},
      {"hide", "PATTERN", "Columns (TABLE.COLUMN) or paths that a model is never shown", '\0',
       true},
      {"env-file", "FILE", "A .env file for its variables; it wins over the environment"},
      {"max-rows-lost", "N", "Guard: the most rows that one step may delete or overwrite"},
      {"protect", "PATTERN", "Guard: tables or paths that no step may change", '\0', true},
      {"guard-action", "ACTION", "When a step breaks the guard: tell (default), or revert it"},
      {"allow-missing", "", "Accept a path that does not exist yet"},
      {"update", "",
       "Change an existing resource, keeping what is not mentioned; patterns are replaced whole"},
      {"writable", "", "With --update: take back --read-only"},
      {"no-excludes", "", "With --update: drop the excludes"},
      {"no-volatile", "", "With --update: drop the volatile patterns"},
      {"no-hide", "", "With --update: drop the hidden patterns"},
      {"no-guard", "", "With --update: drop the guard"}};
}

// Nothing if no flag speaks of it. An update keeps the parts that are not mentioned.
Result<std::optional<Guard>> guard_of(const Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (!arguments.has("max-rows-lost") && !arguments.has("protect") &&
      !arguments.has("guard-action") && !arguments.has("no-guard")) {
    return std::nullopt;
  }
  Guard guard;
  if (arguments.has("update") && !arguments.has("no-guard")) {
    guard = call.workspace.find_resource(arguments.operand(1)).value_or(Resource()).guard;
  }
  if (arguments.has("max-rows-lost")) guard.max_rows_lost = TRY(arguments.count("max-rows-lost"));
  if (arguments.has("protect")) guard.protect = TRY(filled_values(arguments, "protect"));
  if (!arguments.has("guard-action")) return guard;
  if (guard.empty()) {
    return fail(ErrorCode::kUsage, "--guard-action needs --max-rows-lost or --protect");
  }
  const bool reverts = TRY(arguments.choice("guard-action", {"tell", "revert"})) == "revert";
  guard.response = reverts ? Guard::Response::kRevert : Guard::Response::kTell;
  return guard;
}

Result<FieldValues> field_values(const Arguments& arguments, const std::string& type,
                                 const FieldMap& fields) {
  const std::vector<FieldFlag> flags = flags_of(fields);
  std::vector<Option> others = own_options();
  std::ranges::move(common_options(), std::back_inserter(others));
  FieldValues values;
  for (const auto& [name, given] : arguments.options) {
    if (std::ranges::count(others, name, &Option::name) > 0) continue;
    const auto flag =
        std::ranges::find(flags, name, [](const FieldFlag& each) { return each.option.name; });
    if (flag == flags.end()) {
      return fail(ErrorCode::kUsage, fmt::format("the type '{}' has no --{}", type, name), {},
                  fmt::format("see its fields with: agents resource add {} --help", type));
    }
    TRY(add_value(*flag, given, values));
  }
  return values;
}

// Gives `conclude` the doctor's findings, or says that they take too long. A client library's
// attempt to connect cannot be cancelled, so in that case the program may end here.
void examine_briefly(Invocation& call, const std::string& name,
                     const std::function<void(const std::vector<std::string>&)>& conclude) {
  using namespace std::chrono_literals;
  std::stop_source stop;
  auto examination =
      std::async(std::launch::async, [&] { return call.workspace.doctor(name, stop.get_token()); });
  if (examination.wait_for(2s) == std::future_status::ready) {
    std::vector<std::string> warnings;
    for (const Diagnosis& diagnosis : examination.get().value_or(std::vector<Diagnosis>())) {
      for (const Finding& each : diagnosis.findings) warnings.push_back(as_warning(name, each));
    }
    conclude(warnings);
    return;
  }
  stop.request_stop();
  conclude({name + ": it could not be examined in 2 s; see: agents doctor " + name});
  if (examination.wait_for(200ms) == std::future_status::ready) return;
  call.console.flush();
  std::_Exit(static_cast<int>(call.console.status() ? ExitStatus::kDone : ExitStatus::kFailed));
}

Result<ExitStatus> add_resource(Invocation& call) {
  const Arguments& arguments = call.arguments;
  if (arguments.has("read-only") && arguments.has("writable")) {
    return fail(ErrorCode::kUsage, "--read-only and --writable contradict each other");
  }
  const TypeRegistryMap registry = TRY(call.workspace.types());
  ResourceRequest request{.type = TRY(find_type(arguments.operand(0), registry)).name};
  request.name = arguments.operand(1);
  request.fields =
      TRY(field_values(arguments, request.type, TRY(resolve_fields(request.type, registry))));
  if (arguments.has("read-only") || arguments.has("writable")) {
    request.read_only = arguments.has("read-only");
  }
  if (arguments.has("exclude") || arguments.has("no-excludes")) {
    request.excludes = arguments.values("exclude");
  }
  if (arguments.has("volatile") || arguments.has("no-volatile")) {
    request.volatiles = arguments.values("volatile");
  }
  if (arguments.has("hide") || arguments.has("no-hide")) {
    request.hidden = TRY(filled_values(arguments, "hide"));
  }
  if (arguments.has("env-file")) request.env_file = arguments.value("env-file");
  request.guard = TRY(guard_of(call));
  request.update = arguments.has("update");
  request.allow_missing = arguments.has("allow-missing");
  const Resource resource = TRY(call.workspace.add_resource(request));
  const auto conclude = [&](std::vector<std::string> warnings) {
    if (std::error_code ignored;
        !resource.env_file.empty() && !fs::exists(resource.env_file, ignored)) {
      warnings.push_back(resource.name + ": " + quote(resource.env_file) + " does not exist");
    }
    call.console.conclude(fmt::format("{} {} ({}).", request.update ? "Updated" : "Added",
                                      resource.name, resource.type),
                          warnings, [&](JsonWriter& json) {
                            output::write_resource(json.key("resource"), resource);
                          });
  };
  if (resource.read_only || request.allow_missing) {
    conclude({});
  } else {
    examine_briefly(call, resource.name, conclude);
  }
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> resource_add_commands() {
  return {{.name = "resource add",
           .operands = "TYPE NAME",
           .summary = "Register a database, folder, container, bucket or other resource",
           .details = "NAME is NAMESPACE/NAME; a bare one goes into `local`. Nothing is written to "
                      "the resource.\n"
                      "It prints what `agents doctor` finds within two seconds, as warnings.\n"
                      "Any field can be read from a variable: put -env after its flag, and name "
                      "the variable.\n"
                      "For a type's fields, run: agents resource add TYPE --help",
           .examples = {"agents resource add sqlite shop/db --path shop.db",
                        "agents resource add directory shop/src --path . --exclude node_modules/ "
                        "--exclude '*.log'",
                        "agents resource add sqlite shop/db --update --volatile sessions",
                        "agents resource add sqlite shop/db --update --read-only"},
           .options = own_options(),
           .run = add_resource,
           .field_options = field_options}};
}

}  // namespace agents::cli
