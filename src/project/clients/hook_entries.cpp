#include "project/clients/hook_entries.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::project {
namespace {

// These two list commands under an event, and the others groups of commands.
bool has_flat_hooks(Client client) {
  return client == Client::kCopilot || client == Client::kCursor;
}

std::vector<std::string> hooked_events(Client client) {
  const HookEvents& events = description_of(client).events;
  std::vector<std::string> names;
  for (const auto name :
       {events.prompt, events.before, events.after, events.failure, events.stop}) {
    if (!name.empty()) names.emplace_back(name);
  }
  return names;
}

std::string hook_call(Client client) {
  return fmt::format("agents hook {}", description_of(client).name);
}

// Status 2 is a refusal that has its reason. A missing program or a crash is made one too, since
// after those most clients would run the tool. The user's hook does that only in a project.
// It names no variable, because Gemini CLI would replace that itself.
std::string command_before_tool(Client client, HookLevel level) {
  constexpr std::string_view kReason =
      "Blocked: no checkpoint was taken, because the program agents is not on the PATH or has "
      "crashed. Tell the user.";
  const std::string refuse =
      client == Client::kCopilot
          ? fmt::format(R"(echo '{{"permissionDecision":"deny","permissionDecisionReason":"{}"}}')",
                        kReason)
          : fmt::format(R"(echo "{}" >&2)", kReason);
  if (level == HookLevel::kProject) {
    return fmt::format("{} || {{ [ $? = 2 ] || {}; exit 2; }}", hook_call(client), refuse);
  }
  return fmt::format(
      "command -v agents >/dev/null && {} --user || {{ [ $? = 2 ] && exit 2; "
      "until [ -f agents.yaml ]; do [ . -ef .. ] && exit 0; cd -P .. || exit 0; done; {}; exit 2; "
      "}}",
      hook_call(client), refuse);
}

// Here status 2 would discard the prompt or the tool's result, and 1 only warns.
std::string command_otherwise(Client client, HookLevel level) {
  if (level == HookLevel::kProject) return hook_call(client) + " || exit 1";
  return "! command -v agents >/dev/null || " + hook_call(client) + " --user || exit 1";
}

Setting hook_entry(Client client, HookLevel level, std::string_view event) {
  const bool is_before = event == description_of(client).events.before;
  std::string command =
      is_before ? command_before_tool(client, level) : command_otherwise(client, level);
  // These may run it with the user's shell, which can have another syntax.
  if (client == Client::kCodex || client == Client::kCursor) command = "sh -c '" + command + "'";
  if (client == Client::kCopilot) {
    return {{"type", "command"}, {"bash", command}, {"timeoutSec", kHookTimeoutSeconds}};
  }
  if (client == Client::kCursor) {
    return {{"command", command}, {"timeout", kHookTimeoutSeconds}, {"failClosed", is_before}};
  }
  const int ticks_a_second = client == Client::kGemini ? 1000 : 1;
  const Setting hook = {
      {"type", "command"}, {"command", command}, {"timeout", kHookTimeoutSeconds * ticks_a_second}};
  return Setting::object({{"hooks", Setting::array({hook})}});
}

SettingPath below(SettingPath path, std::string step) {
  path.push_back(std::move(step));
  return path;
}

// The entries of the list that call us. A group counts as one if it holds nothing else.
std::vector<SettingPath> our_hooks(const JsonSettings& settings, Client client,
                                   const SettingPath& list) {
  std::vector<SettingPath> found;
  const std::size_t count = settings.at(list).is_array() ? settings.at(list).size() : 0;
  for (std::size_t index = 0; index < count; ++index) {
    const SettingPath entry = below(list, std::to_string(index));
    const Setting& command =
        settings.at(below(entry, client == Client::kCopilot ? "bash" : "command"));
    const std::vector<SettingPath> inner = our_hooks(settings, client, below(entry, "hooks"));
    if ((command.is_string() && contains(command.get<std::string>(), hook_call(client))) ||
        (!inner.empty() && inner.size() == settings.at(below(entry, "hooks")).size())) {
      found.push_back(entry);
    } else {
      found.insert(found.end(), inner.begin(), inner.end());
    }
  }
  return found;
}

HookState state_of_event(const JsonSettings& settings, Client client, HookLevel level,
                         const std::string& event) {
  const std::vector<SettingPath> found = our_hooks(settings, client, {"hooks", event});
  if (found.empty()) return HookState::kMissing;
  const bool is_intact = found.size() == 1 && is_same_setting(settings.at(found.front()),
                                                              hook_entry(client, level, event));
  return is_intact ? HookState::kIntact : HookState::kChanged;
}

Result<void> remove_from_event(JsonSettings& settings, Client client, const std::string& event) {
  std::vector<SettingPath> found = our_hooks(settings, client, {"hooks", event});
  for (; !found.empty(); found.pop_back()) TRY(settings.erase(found.back()));
  return {};
}

}  // namespace

HookState state_of_hooks(const JsonSettings& settings, Client client, HookLevel level) {
  const std::vector<std::string> events = hooked_events(client);
  const HookState first = state_of_event(settings, client, level, events.front());
  for (const std::string& event : events) {
    if (state_of_event(settings, client, level, event) != first) return HookState::kChanged;
  }
  return first;
}

Result<void> add_hooks(JsonSettings& settings, Client client, HookLevel level) {
  if (has_flat_hooks(client) && settings.at({"version"}).is_null()) {
    TRY(settings.set({"version"}, 1));
  }
  for (const std::string& event : hooked_events(client)) {
    if (state_of_event(settings, client, level, event) == HookState::kIntact) continue;
    TRY(remove_from_event(settings, client, event));
    TRY(settings.append({"hooks", event}, hook_entry(client, level, event)));
  }
  return {};
}

Result<void> remove_hooks(JsonSettings& settings, Client client) {
  if (state_of_hooks(settings, client, HookLevel::kProject) == HookState::kMissing) return {};
  for (const std::string& event : hooked_events(client)) {
    TRY(remove_from_event(settings, client, event));
  }
  const bool only_version = settings.at({}).size() == 1 && settings.at({}).contains("version");
  return has_flat_hooks(client) && only_version ? settings.erase({"version"}) : Result<void>();
}

}  // namespace agents::project
