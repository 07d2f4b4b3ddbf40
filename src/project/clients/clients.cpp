// Finds clients, and plans the changes to their settings.

#include "project/clients/clients.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/clients/codex_config.hpp"
#include "project/clients/hook_entries.hpp"
#include "project/clients/opencode_plugin.hpp"
#include "project/clients/server_entry.hpp"

namespace agents::project {
namespace {

bool is_on_path(std::string_view program) {
  const std::string folders = environment_variable("PATH").value_or("");
  return std::ranges::any_of(split(folders, ':'), [&](const fs::path& folder) {
    std::error_code ignored;
    return folder.is_absolute() && fs::is_regular_file(folder / program, ignored) &&
           ::access((folder / program).c_str(), X_OK) == 0;
  });
}

fs::path mcp_file_of(const ClientDescription& client, const fs::path& root) {
  std::error_code ignored;
  const fs::path commented = root / "opencode.jsonc";
  const bool prefers_it = client.client == Client::kOpenCode && fs::exists(commented, ignored) &&
                          !fs::exists(root / client.mcp_file, ignored);
  return prefers_it ? commented : root / client.mcp_file;
}

// A file that holds nothing of ours need not be sound for us to leave.
bool mentions_us(const fs::path& path) {
  const auto file = SettingsFile::read(path);
  return file && contains(file->text.value_or(""), "agents");
}

// Collects the changes to one client's files, of which one may get several.
class Planner {
 public:
  Planner(Client client, const ClientSetup& setup)
      : client_(client), about_(description_of(client)), setup_(setup) {}

  Result<ClientPlan> install() {
    TRY(change_project_hooks(true));
    if (setup_.mcp) TRY(register_server());
    if (needs_user_hooks(client_, setup_.root)) TRY(change_user_hooks(true));
    if (!about_.trust.empty()) ask(about_.trust);
    if (!is_on_path("agents")) ask("put `agents` on its PATH. Until then its tools are blocked");
    if (!environment_variable("AGENTS_HOME").value_or("").empty()) {
      ask("start it with AGENTS_HOME set as it is now. Its hooks find the state folder by that");
    }
    return finish();
  }

  Result<ClientPlan> remove(bool is_last_project) {
    if (mentions_us(setup_.root / about_.hooks_file)) TRY(change_project_hooks(false));
    if (const fs::path path = mcp_file_of(about_, setup_.root); mentions_us(path)) {
      TRY(client_ == Client::kCodex ? remove_codex_server(path, plan_)
                                    : remove_server(*TRY(open(path, "the MCP server")), client_));
    }
    if (is_last_project && mentions_us(user_hooks_file(client_).value_or(""))) {
      TRY(change_user_hooks(false));
    }
    return finish();
  }

 private:
  struct OpenFile {
    fs::path path;
    JsonSettings settings;
    std::string purpose;
  };

  // It lasts until the next call.
  Result<JsonSettings*> open(const fs::path& path, const std::string& purpose) {
    if (const auto known = std::ranges::find(files_, path, &OpenFile::path);
        known != files_.end()) {
      known->purpose += " and " + purpose;
      return &known->settings;
    }
    JsonSettings settings = TRY(JsonSettings::read(path, about_.syntax));
    files_.push_back({path, std::move(settings), purpose});
    return &files_.back().settings;
  }

  Result<void> change_project_hooks(bool wanted) {
    const fs::path path = setup_.root / about_.hooks_file;
    if (client_ == Client::kOpenCode) return change_plugin(path, wanted);
    JsonSettings& settings = *TRY(open(path, "hooks"));
    return wanted ? add_hooks(settings, client_, HookLevel::kProject)
                  : remove_hooks(settings, client_);
  }

  Result<void> change_user_hooks(bool wanted) {
    const std::optional<fs::path> path = user_hooks_file(client_);
    if (!path || *path == setup_.root / about_.hooks_file) return {};
    JsonSettings& settings = *TRY(open(*path, "hooks in your own settings"));
    if (wanted) files_.back().purpose += " (idle outside projects)";
    return wanted ? add_hooks(settings, client_, HookLevel::kUser)
                  : remove_hooks(settings, client_);
  }

  Result<void> change_plugin(const fs::path& path, bool wanted) {
    const SettingsFile file = TRY(SettingsFile::read(path));
    const std::string_view heading = kOpenCodePlugin.substr(0, kOpenCodePlugin.find('\n'));
    if (file.text && !file.text->empty() && !contains(*file.text, heading)) {
      if (!wanted) return {};
      return fail(ErrorCode::kAlreadyExists, "cannot write " + quote(path.native()),
                  "another plugin has that name", "rename it, then run `agents init` again");
    }
    const std::string text = replace_all(kOpenCodePlugin, "\n", file.newline());
    file.change_to(wanted ? std::optional(text) : std::nullopt, "hooks for OpenCode", plan_);
    return {};
  }

  Result<void> register_server() {
    std::vector<std::string> variables = setup_.variables;
    for (const std::string name : {"AGENTS_HOME", "XDG_DATA_HOME"}) {
      if (std::ranges::count(variables, name) == 0) variables.push_back(name);
    }
    const fs::path path = mcp_file_of(about_, setup_.root);
    const bool is_ours =
        client_ == Client::kCodex
            ? TRY(add_codex_server(path, variables, plan_))
            : TRY(add_server(*TRY(open(path, "the MCP server")), client_, variables));
    if (!is_ours) {
      ask(fmt::format("{} already has an MCP server named 'agents', which stays as it is",
                      path.lexically_relative(setup_.root).native()));
    } else if (client_ == Client::kGemini) {
      ask("start it at the project's root to have the MCP server");
    } else if (client_ == Client::kClaude || client_ == Client::kCursor) {
      ask("approve the MCP server 'agents' when it asks");
    }
    return {};
  }

  void ask(std::string_view step) {
    plan_.steps_for_person.push_back(fmt::format("{}: {}.", about_.title, step));
  }

  ClientPlan finish() {
    for (const OpenFile& file : files_) {
      file.settings.save(fmt::format("{} for {}", file.purpose, about_.title), plan_);
    }
    return std::move(plan_);
  }

  Client client_;
  const ClientDescription& about_;
  const ClientSetup& setup_;
  std::vector<OpenFile> files_;
  ClientPlan plan_;
};

}  // namespace

std::vector<std::string> find_clients(const fs::path& root) {
  const auto is_in_project = [&](std::string_view trace) {
    std::error_code ignored;
    return fs::exists(root / trace, ignored);
  };
  std::vector<std::string> found;
  for (const ClientDescription& client : client_descriptions()) {
    if (std::ranges::any_of(client.programs, is_on_path) ||
        std::ranges::any_of(client.traces, is_in_project)) {
      found.emplace_back(client.name);
    }
  }
  return found;
}

Result<ClientPlan> plan_install(std::string_view client, const ClientSetup& setup) {
  return Planner(TRY(client_named(client)), setup).install();
}

Result<ClientPlan> plan_removal(std::string_view client, const ClientSetup& setup,
                                bool is_last_project) {
  return Planner(TRY(client_named(client)), setup).remove(is_last_project);
}

}  // namespace agents::project
