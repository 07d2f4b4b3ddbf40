#include "project/detect/survey.hpp"

#include <algorithm>
#include <deque>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/engine.hpp"
#include "project/file/inside.hpp"

namespace agents::project {
namespace {

constexpr std::size_t kMostEntries = 50'000;
constexpr int kDeepestFolder = 6;
constexpr int kDeepestApplication = 2;

constexpr std::string_view kNotEntered = ".git node_modules vendor __pycache__ target";
constexpr std::string_view kNotTheApplications =
    "backup backups build dist docs e2e example examples fixtures spec test testdata tests tmp "
    "__tests__";
// A folder that holds one of these is another program's.
constexpr std::string_view kSignsOfGenerated =
    "pyvenv.cfg conda-meta CACHEDIR.TAG PG_VERSION ibdata1";
constexpr std::string_view kDatabaseEndings = ".db .db3 .ddb .duckdb .sqlite .sqlite3";

bool is_listed(std::string_view list, std::string_view word) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

struct Pending {
  fs::path folder;
  int depth = 0;
  bool is_aside = false;  // It is searched only for what is generated.
};

void note_database(Survey& survey, const fs::path& file, const Stat& status) {
  const std::string stem = to_lower(file.stem().native());
  if (!is_listed(kDatabaseEndings, to_lower(file.extension().native())) || stem == "test" ||
      stem.starts_with("test_") || stem.ends_with("_test")) {
    return;
  }
  const std::string path = survey.root / file;
  for (const engines::Engine* engine : engines::all()) {
    const engines::FileFormat* format = engine->file_format();
    if (format == nullptr) continue;
    bool recognized = true;
    std::ignore = format->while_unlocked(path, [&] {
      recognized = format->recognizes(path, static_cast<std::uint64_t>(status.st_size));
    });
    if (!recognized) continue;
    survey.databases.push_back({std::string(engine->name()), file});
    return;
  }
}

// Says how many entries the folder has.
std::size_t visit(Survey& survey, const Pending& here, std::deque<Pending>& queue) {
  const auto folder = open_folder(survey.root / here.folder);
  const auto names =
      folder ? folder->list().value_or(std::vector<std::string>()) : std::vector<std::string>();
  const auto holds_any = [&](std::string_view list) {
    return std::ranges::any_of(split(list, ' '),
                               [&](auto name) { return std::ranges::binary_search(names, name); });
  };
  if (here.depth > 0 && holds_any(kSignsOfGenerated)) {
    survey.generated.push_back(here.folder);
    return 0;
  }
  if (here.depth > 0 && holds_any(".git agents.yaml")) return 0;
  if (!here.is_aside && here.depth <= kDeepestApplication) survey.folders.push_back(here.folder);
  for (const std::string& name : names) {
    const std::optional<Stat> status = examine(*folder, name).value_or(std::nullopt);
    if (!status || printable(name) != name) continue;
    if (S_ISREG(status->st_mode) && !here.is_aside)
      note_database(survey, here.folder / name, *status);
    if (!S_ISDIR(status->st_mode) || here.depth == kDeepestFolder || is_listed(kNotEntered, name))
      continue;
    queue.push_back(
        {here.folder / name, here.depth + 1,
         here.is_aside || name.starts_with('.') || is_listed(kNotTheApplications, name)});
  }
  return names.size();
}

}  // namespace

std::string Survey::text_of(const fs::path& file) const {
  return read_inside(root, file)
      .and_then([](const auto& bytes) { return to_utf8(bytes); })
      .value_or("");
}

bool Survey::has(const fs::path& path) const {
  return is_there(root / path);
}

Survey survey_of(const fs::path& root) {
  Survey survey{.root = root};
  std::deque<Pending> queue(1);
  for (std::size_t seen = 0; !queue.empty() && seen < kMostEntries; queue.pop_front()) {
    seen += visit(survey, queue.front(), queue);
  }
  return survey;
}

}  // namespace agents::project
