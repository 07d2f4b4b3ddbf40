#include "project/detect/proposals.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "project/detect/prisma.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::project {
namespace {

// Each list has spaces between its words. A pattern with a leading slash starts at the application.
struct Convention {
  std::string_view signs;  // One of these files is in the application's folder.
  std::string_view excludes;
  std::string_view volatiles;
};
constexpr std::array<Convention, 12> kConventions = {{
    {"package.json", "node_modules/", ""},
    {"next.config.js next.config.mjs next.config.ts", ".next/", ""},
    {"nuxt.config.js nuxt.config.ts", ".nuxt/ .output/", ""},
    {"svelte.config.js", ".svelte-kit/", ""},
    {"turbo.json", ".turbo/", ""},
    {"manage.py pyproject.toml requirements.txt setup.py Pipfile",
     "__pycache__/ .venv/ .mypy_cache/ .pytest_cache/ .ruff_cache/", ""},
    {"Gemfile", "/vendor/bundle/", ""},
    {"config/application.rb config/database.yml", "/tmp/ /public/assets/", "/log/"},
    {"composer.json", "/vendor/", ""},
    {"artisan", "/bootstrap/cache/ /public/build/", "/storage/framework/ /storage/logs/"},
    {"Cargo.toml pom.xml", "/target/", ""},
    {"build.gradle build.gradle.kts", ".gradle/", ""},
}};

// Such a folder is build output if git is told to ignore it.
constexpr std::string_view kOutputFolders =
    "_build .cache .tox build coverage dist htmlcov node_modules obj out staticfiles target vendor "
    "venv";

// Gems and their tables.
constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kGems = {
    {{"activerecord-session_store", "sessions"},
     {"delayed_job_active_record", "delayed_jobs"},
     {"good_job", "good_job*"},
     {"solid_cable", "solid_cable_*"},
     {"solid_cache", "solid_cache_*"},
     {"solid_queue", "solid_queue_*"}}};

void add_once(std::vector<std::string>& patterns, std::string pattern) {
  if (std::ranges::count(patterns, pattern) == 0) patterns.push_back(std::move(pattern));
}

void add_patterns(std::vector<std::string>& patterns, const fs::path& folder,
                  std::string_view list) {
  for (const std::string_view pattern : split(list, ' ')) {
    const bool is_below = pattern.starts_with('/') && !folder.empty();
    if (!pattern.empty())
      add_once(patterns, (is_below ? tree::exact_pattern(folder) : "") + std::string(pattern));
  }
}

void add_ignored_output(const Survey& survey, const fs::path& folder,
                        std::vector<std::string>& excludes) {
  const std::string ignored = survey.text_of(folder / ".gitignore");
  const std::vector<std::string_view> outputs = split(kOutputFolders, ' ');
  for (std::string_view line : split(ignored, '\n')) {
    line = trim(line);
    if (line.starts_with('/')) line.remove_prefix(1);
    if (line.ends_with('/')) line.remove_suffix(1);
    const std::string name = std::string(line) + "/";
    if (std::ranges::count(outputs, line) > 0 && std::ranges::count(excludes, name) == 0) {
      add_patterns(excludes, folder, "/" + name);
    }
  }
}

}  // namespace

ResourceEntry folder_entry(const Survey& survey) {
  ResourceEntry entry{.name = "src",
                      .type = "directory",
                      .fields = {{"path", {"."}}},
                      .env_file = ".env",
                      .volatiles = {"*.log"},
                      .hidden = {".env*", "*.key", "*.pem", "*.p12", "id_rsa", "id_ed25519"}};
  for (const fs::path& folder : survey.folders) {
    for (const Convention& convention : kConventions) {
      if (std::ranges::none_of(split(convention.signs, ' '),
                               [&](auto sign) { return survey.has(folder / sign); })) {
        continue;
      }
      add_patterns(entry.excludes, folder, convention.excludes);
      add_patterns(entry.volatiles, folder, convention.volatiles);
    }
    add_ignored_output(survey, folder, entry.excludes);
    // In a repository of several applications, the first one that has secrets.
    if (!survey.has(entry.env_file) && survey.has(folder / ".env"))
      entry.env_file = folder / ".env";
  }
  for (const fs::path& folder : survey.generated) {
    if (std::ranges::count(entry.excludes, folder.filename().native() + "/") > 0) continue;
    add_once(entry.excludes, tree::exact_pattern(folder) + "/");
  }
  return entry;
}

std::vector<std::string> volatile_tables(const Survey& survey, const fs::path& folder) {
  std::vector<std::string> tables;
  if (survey.has(folder / "manage.py")) tables.emplace_back("django_session");
  if (survey.has(folder / "artisan"))
    add_patterns(tables, {}, "sessions cache cache_locks jobs job_batches");
  const std::string gems = replace_all(survey.text_of(folder / "Gemfile"), "'", "\"");
  for (const auto& [gem, table] : kGems) {
    if (contains("\n" + gems, "\ngem \"" + std::string(gem) + "\"")) tables.emplace_back(table);
  }
  for (const PrismaBlock& block : prisma_schema(survey, folder)) {
    const bool expires = !block.after("expires").empty() || !block.after("expiresAt").empty();
    if (block.kind != "model" || block.name != "Session" || !expires) continue;
    tables.push_back(block.after("@@map").empty() ? block.name : block.text_after("@@map"));
  }
  return tables;
}

}  // namespace agents::project
