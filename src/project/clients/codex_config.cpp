#include "project/clients/codex_config.hpp"

#include <fmt/core.h>

// NOLINTBEGIN(modernize-macro-to-enum): the library's settings.
#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
// NOLINTEND(modernize-macro-to-enum)
#include <toml++/toml.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/json_writer.hpp"
#include "base/text.hpp"

namespace agents::project {
namespace {

constexpr std::string_view kServerTable = "mcp_servers.agents";

Result<toml::table> parse_toml(const SettingsFile& file) {
  toml::parse_result parsed = toml::parse(std::string_view(file.text.value_or("")));
  if (!parsed) return file.refusal(parsed.error().source().begin.line, "it is not valid TOML");
  return std::move(parsed).table();
}

bool is_our_server(const toml::table& config) {
  const auto server = config.at_path(kServerTable);
  const toml::array* arguments = server["args"].as_array();
  return server["command"] == "agents" && arguments != nullptr && arguments->size() == 1 &&
         server["args"][0] == "mcp";
}

std::vector<std::string> passed_variables(const toml::table& config) {
  std::vector<std::string> names;
  if (const toml::array* list = config.at_path(kServerTable)["env_vars"].as_array()) {
    for (const toml::node& name : *list) names.push_back(name.value_or(std::string()));
  }
  return names;
}

// Takes out our table and those below it, each with the empty line before it. Comments after a
// table's last key belong to what follows.
std::string without_server(std::string_view text) {
  std::vector<std::string> kept;
  std::size_t settled = 0;  // How many of those stay, whatever follows.
  bool is_ours = false;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view content = trim(line);
    if (content.starts_with('[')) {
      is_ours = content.starts_with(fmt::format("[{}]", kServerTable)) ||
                content.starts_with(fmt::format("[{}.", kServerTable));
      if (is_ours && !kept.empty() && trim(kept.back()).empty()) kept.pop_back();
      settled = kept.size();
    }
    if (is_ours && !content.empty() && !content.starts_with('#')) {
      kept.resize(settled);
    } else {
      kept.emplace_back(line);
    }
  }
  std::string rest = join(kept, "\n");
  if (rest.ends_with('\r')) rest.pop_back();
  return rest;
}

std::string with_server(const std::string& text, const std::vector<std::string>& variables,
                        std::string_view newline) {
  const std::string table =
      fmt::format("[{}]\ncommand = \"agents\"\nargs = [\"mcp\"]\nenv_vars = {}", kServerTable,
                  replace_all(JsonWriter().texts(variables).take(), "\",\"", "\", \""));
  std::string addition = table + "\n";
  if (!text.empty()) addition = text.ends_with('\n') ? "\n" + addition : "\n\n" + table;
  return text + replace_all(addition, "\n", newline);
}

// Lines are no sure guide to TOML, so the parser judges whether the rest has stayed the same.
Result<void> check_rest_is_same(toml::table before, const SettingsFile& file,
                                const std::string& text) {
  auto after = parse_toml({file.path, text});
  const auto drop_server = [](toml::table& config) {
    toml::table* servers = config["mcp_servers"].as_table();
    if (servers != nullptr) servers->erase("agents");
    if (servers != nullptr && servers->empty()) config.erase("mcp_servers");
  };
  drop_server(before);
  if (after) drop_server(*after);
  if (after && *after == before) return {};
  return fail(ErrorCode::kInvalidArgument, "cannot change " + quote(file.path.native()),
              "its MCP servers are not written as tables of their own",
              "give each a heading such as [mcp_servers.NAME], then run `agents init` again");
}

}  // namespace

Result<bool> add_codex_server(const fs::path& path, std::vector<std::string> variables,
                              ClientPlan& plan) {
  const SettingsFile file = TRY(SettingsFile::read(path));
  const toml::table config = TRY(parse_toml(file));
  if (config.at_path(kServerTable) && !is_our_server(config)) return false;
  const std::vector<std::string> passed = passed_variables(config);
  std::erase_if(variables, [&](const auto& name) { return std::ranges::count(passed, name) > 0; });
  if (variables.empty() && is_our_server(config)) return true;
  variables.insert(variables.begin(), passed.begin(), passed.end());
  const std::string old = file.text.value_or("");
  std::string text =
      with_server(is_our_server(config) ? without_server(old) : old, variables, file.newline());
  TRY(check_rest_is_same(config, file, text));
  file.change_to(std::move(text), "the MCP server for Codex", plan);
  return true;
}

Result<void> remove_codex_server(const fs::path& path, ClientPlan& plan) {
  const SettingsFile file = TRY(SettingsFile::read(path));
  const toml::table config = TRY(parse_toml(file));
  if (!is_our_server(config)) return {};
  const std::string text = without_server(file.text.value_or(""));
  TRY(check_rest_is_same(config, file, text));
  file.change_to(text.empty() ? std::nullopt : std::optional(text), "the MCP server for Codex",
                 plan);
  return {};
}

std::optional<bool> codex_runs_hooks(const fs::path& path) {
  const auto config = SettingsFile::read(path).and_then(parse_toml);
  if (!config) return std::nullopt;
  const auto answer = config->at_path("features.hooks").value<bool>();
  return answer ? answer : config->at_path("features.codex_hooks").value<bool>();
}

}  // namespace agents::project
