#include "project/detect/prisma.hpp"

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/detect/candidate.hpp"

namespace agents::project {
namespace {

void read_blocks(std::string_view text, const fs::path& folder, std::vector<PrismaBlock>& blocks) {
  bool is_open = false;
  for (std::string_view line : split(text, '\n')) {
    line = trim(line);
    if (line.starts_with("//")) continue;
    if (is_open) {
      is_open = !line.starts_with('}');
      blocks.back().lines.emplace_back(line);
    } else if (const std::size_t brace = line.find('{'); brace != std::string_view::npos) {
      const std::size_t space = std::min(line.find_first_of(" \t"), brace);
      blocks.push_back({.kind = std::string(line.substr(0, space)),
                        .name = std::string(trim(line.substr(space, brace - space))),
                        .folder = folder});
      is_open = true;
    }
  }
}

// Since Prisma 7 the URL is in its settings, as env("NAME") or process.env.NAME.
std::string variable_in_settings(const std::string& settings) {
  const std::size_t env = settings.find("env", settings.find("url:"));
  if (env == std::string::npos) return "DATABASE_URL";
  const std::string_view rest = std::string_view(settings).substr(env + 3);
  const auto* start = std::ranges::find_if(rest, is_word_byte);
  return {start, std::find_if_not(start, rest.end(), is_word_byte)};
}

void add_datasource(const Survey& survey, const fs::path& folder, const PrismaBlock& source,
                    const std::vector<EnvFile>& files, Findings& findings) {
  const std::string origin = "Prisma's schema";
  const std::string type = types::type_of_driver(source.text_after("provider"));
  for (const char* key : {"url", "directUrl", "shadowDatabaseUrl"}) {
    findings.explained.insert(source.text_after(key));
  }
  if (type.empty()) {
    findings.notes.push_back(origin + " has a kind of database for which there are no checkpoints");
    return;
  }
  // The other one may lead to a pooler or a proxy.
  const char* key = source.after("directUrl").empty() ? "url" : "directUrl";
  const bool in_schema = !source.after(key).empty();
  const bool is_literal = in_schema && source.after(key).find("env") > source.after(key).find('"');
  const std::string variable =
      in_schema ? source.text_after(key)
                : variable_in_settings(survey.text_of(folder / "prisma.config.ts"));
  findings.explained.insert(variable);
  const auto file = std::ranges::find_if(
      files, [&](const EnvFile& each) { return each.variables.own(variable).has_value(); });
  std::optional<std::string> value = is_literal ? variable : environment_variable(variable);
  if (file != files.end()) value = file->variables.own(variable);
  const auto url = types::parse_database_url(value.value_or(""));
  if (type == "sqlite") {
    if (url) findings.add_file(survey, type, in_schema ? source.folder : folder, url->name, origin);
  } else if (is_literal) {
    findings.notes.push_back(origin +
                             " holds its URL itself; to guard that database, move the URL to .env");
  } else if (url && url->type != type) {
    findings.notes.push_back(origin + " is not guarded: $" + variable +
                             " does not lead straight to its database");
  } else {
    Candidate& found = findings.candidates.emplace_back(Candidate{
        .entry = {.name = "db",
                  .type = type,
                  .fields = {{"connection_string", {variable, FieldValue::Source::kEnvironment}}},
                  .env_file = file == files.end() ? folder / ".env" : file->path,
                  .origin = origin},
        .folder = folder});
    if (url) found.set_place(*url);
  }
}

}  // namespace

std::string PrismaBlock::after(std::string_view word) const {
  for (const std::string& line : lines) {
    if (line.size() > word.size() && line.starts_with(word) && !is_word_byte(line[word.size()])) {
      return line.substr(word.size());
    }
  }
  return {};
}

std::string PrismaBlock::text_after(std::string_view word) const {
  const std::string rest = after(word);
  const std::vector<std::string_view> parts = split(rest, '"');
  return parts.size() < 3 ? "" : std::string(parts[1]);
}

std::vector<PrismaBlock> prisma_schema(const Survey& survey, const fs::path& folder) {
  std::vector<PrismaBlock> blocks;
  for (const fs::path& place : {folder / "prisma", folder / "prisma/schema", folder}) {
    const auto names =
        open_folder(survey.root / place).and_then([](const File& each) { return each.list(); });
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      if (name.ends_with(".prisma")) read_blocks(survey.text_of(place / name), place, blocks);
    }
  }
  return blocks;
}

void detect_prisma(const Survey& survey, const fs::path& folder, const std::vector<EnvFile>& files,
                   Findings& findings) {
  // Such a folder was read with its application.
  if (folder.filename() == "prisma" || folder.parent_path().filename() == "prisma") return;
  for (const PrismaBlock& block : prisma_schema(survey, folder)) {
    if (block.kind != "datasource") continue;
    std::vector<EnvFile> all = files;
    for (const fs::path& place : {block.folder, fs::path()}) {
      if (place != folder)
        std::ranges::move(env_files_in(survey, place, findings), std::back_inserter(all));
    }
    add_datasource(survey, folder, block, all, findings);
  }
}

}  // namespace agents::project
