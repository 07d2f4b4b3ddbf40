#include "project/clients/hook_check.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/clients/codex_config.hpp"
#include "project/clients/hook_entries.hpp"
#include "project/clients/opencode_plugin.hpp"

namespace agents::project {
namespace {

Result<HookState> state_of_file(Client client, HookLevel level, const fs::path& path) {
  if (client != Client::kOpenCode) {
    return state_of_hooks(TRY(JsonSettings::read(path, description_of(client).syntax)), client,
                          level);
  }
  const SettingsFile file = TRY(SettingsFile::read(path));
  if (!file.text) return HookState::kMissing;
  return replace_all(*file.text, "\r\n", "\n") == kOpenCodePlugin ? HookState::kIntact
                                                                  : HookState::kChanged;
}

// The files that can switch hooks off. The first that says anything decides.
std::vector<fs::path> switch_files(Client client, const fs::path& root) {
  const fs::path user = user_hooks_file(client).value_or("");
  const fs::path own = root / description_of(client).hooks_file;
  switch (client) {
    case Client::kClaude: return {own, root / ".claude/settings.json", user};
    case Client::kCodex: return {root / ".codex/config.toml", user.parent_path() / "config.toml"};
    case Client::kGemini: return {own, user};
    case Client::kCopilot:
      return {root / ".github/copilot/settings.local.json", root / ".github/copilot/settings.json",
              own};
    default: return {};
  }
}

std::optional<bool> runs_hooks(Client client, const fs::path& path) {
  if (client == Client::kCodex) return codex_runs_hooks(path);
  const auto settings = JsonSettings::read(path, description_of(client).syntax);
  if (!settings) return std::nullopt;
  if (client != Client::kGemini) {
    const Setting& disabled = settings->at({"disableAllHooks"});
    return disabled.is_boolean() ? std::optional(!disabled.get<bool>()) : std::nullopt;
  }
  if (contains(settings->at({"hooksConfig", "disabled"}).dump(), "agents hook gemini"))
    return false;
  const Setting& enabled = settings->at({"hooksConfig", "enabled"});
  return enabled.is_boolean() ? std::optional(enabled.get<bool>()) : std::nullopt;
}

}  // namespace

bool has_own_hooks(Client client, const fs::path& folder) {
  const fs::path path = folder / description_of(client).hooks_file;
  return state_of_file(client, HookLevel::kProject, path) == HookState::kIntact &&
         runs_hooks(client, path).value_or(true);
}

std::vector<Finding> check_hooks(std::string_view client, const fs::path& root) {
  const auto known = client_named(client);
  if (!known) return {};
  const ClientDescription& about = description_of(*known);
  std::vector<Finding> findings;
  const auto report = [&](std::string_view what, const fs::path& path, std::string fix) {
    const fs::path shown = is_within(path, root) ? path.lexically_relative(root) : path;
    findings.push_back(
        {.object = std::string(about.name),
         .problem = fmt::format("the hooks of {} {} {}", about.title, what, quote(shown.native())),
         .fix = std::move(fix)});
  };
  const auto check = [&](HookLevel level, const fs::path& path) {
    const Result<HookState> state = state_of_file(*known, level, path);
    const std::string init = fmt::format("agents init --client {}", about.name);
    if (!state) report("cannot be read from", path, "mend the file: " + state.error().cause);
    if (state == HookState::kMissing) report("are missing from", path, init);
    if (state == HookState::kChanged) report("have been changed in", path, init);
  };
  check(HookLevel::kProject, root / about.hooks_file);
  const std::optional<fs::path> user = user_hooks_file(*known);
  if (user && *user != root / about.hooks_file && needs_user_hooks(*known, root)) {
    check(HookLevel::kUser, *user);
  }
  for (const fs::path& path : switch_files(*known, root)) {
    const std::optional<bool> runs = path.is_absolute() ? runs_hooks(*known, path) : std::nullopt;
    if (runs == false) report("are switched off in", path, "take that setting out");
    if (runs) break;
  }
  return findings;
}

}  // namespace agents::project
