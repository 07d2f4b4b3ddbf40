#include "support/database.hpp"

#include <map>

#include "base/os/paths.hpp"
#include "engines/duckdb/database.hpp"
#include "engines/mysql/database.hpp"
#include "engines/postgres/database.hpp"
#include "engines/sqlite/database.hpp"

namespace agents::test {
namespace {

using Factory = std::unique_ptr<Database> (*)(const World&, std::string);

const std::map<std::string, Factory>& factories() {
  static const std::map<std::string, Factory> kFactories = {{"duckdb", make_duckdb_database},
                                                            {"mysql", make_mysql_database},
                                                            {"postgres", make_postgres_database},
                                                            {"sqlite", make_sqlite_database}};
  return kFactories;
}

}  // namespace

std::vector<std::string> engine_names() {
  std::vector<std::string> names;
  for (const auto& [name, factory] : factories()) names.push_back(name);
  return names;
}

std::unique_ptr<Database> make_database(const std::string& engine, const World& world,
                                        std::string name) {
  return factories().at(engine)(world, std::move(name));
}

Settings settings_of(const Subject& subject) {
  Settings settings;
  for (const auto& [name, value] : subject.fields()) settings[name] = value.text;
  return settings;
}

std::string server_variable(const std::string& name) {
  if (auto value = environment_variable(name)) return *value;
  throw std::runtime_error("$" + name + " is not set; run the tests with scripts/test");
}

}  // namespace agents::test
