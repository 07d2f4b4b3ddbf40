// A project's agents.yaml, .env, database.yml and Compose file, none of which is trusted.

#include "base/os/temporary_folder.hpp"
#include "project/file/project_file.hpp"
#include "project/sources/source.hpp"
#include "target.hpp"
#include "types/variables/database_url.hpp"

namespace agents::fuzz {

void exercise(std::string_view input) {
  const auto file = project::parse_project_file(input, built_in_types());
  require(file ? !file->resources.empty() : !file.error().hint.empty());

  const auto dotenv = types::Dotenv::parse(input).value_or(types::Dotenv());
  for (const types::Dotenv::Assignment& each : dotenv.assignments()) {
    require(!each.name.empty() && each.line > 0);
    std::ignore = types::parse_database_url(each.value);
  }

  static const TemporaryFolder kRoot = TemporaryFolder::create({}).value();
  const fs::path& root = kRoot.path();
  for (const std::string_view from : {"database.yml:development", "compose.yaml:db"}) {
    const auto source =
        File::open(root / from.substr(0, from.find(':')), O_WRONLY | O_CREAT | O_TRUNC);
    require(source && source->write(input));
    const auto database = project::read_source(root, from, dotenv);
    require(!database || !database->type.empty());
  }
}

}  // namespace agents::fuzz
