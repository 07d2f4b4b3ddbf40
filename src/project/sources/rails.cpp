#include "project/sources/rails.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "project/file/inside.hpp"
#include "project/file/yaml_tree.hpp"
#include "project/sources/erb.hpp"
#include "types/variables/database_url.hpp"

namespace agents::project {
namespace {

// Rails' keys and our fields. A later one overrides an earlier one.
constexpr std::array<std::pair<const char*, const char*>, 9> kRailsKeys = {
    {{"host", "host"},
     {"socket", "host"},
     {"port", "port"},
     {"database", "dbname"},
     {"user", "user"},
     {"username", "user"},
     {"password", "password"},
     {"sslmode", "ssl_mode"},
     {"ssl_mode", "ssl_mode"}}};

struct RailsFile {
  fs::path name;
  fs::path application;  // The folder that holds config/.
  const ErbTemplate& erb;
  const types::Dotenv& dotenv;

  Result<Setting> setting(const Yaml& node) const {
    if (auto value = erb.evaluate(node.text)) return std::move(*value);
    return fail(ErrorCode::kUnsupported, "cannot use " + quote(name.native()),
                fmt::format("line {}: only running its Ruby would give '{}'", node.line, node.key),
                "give the database's fields in agents.yaml, without `from`");
  }

  // As in Rails, DATABASE_URL or NAME_DATABASE_URL stands in for a `url`.
  Result<Setting> url_of(const Yaml& node, bool is_primary) const {
    Setting url = TRY(setting(node["url"]));
    for (const std::string& variable :
         {to_upper(node.key) + "_DATABASE_URL", std::string(is_primary ? "DATABASE_URL" : "")}) {
      if (!url.text.empty() || variable.empty()) continue;
      if (auto value = TRY(dotenv.find(variable))) url = {std::move(*value), {variable}};
    }
    return url;
  }

  Result<void> fill(const Yaml& node, bool is_primary, SourcedDatabase& database) const {
    const Setting url = TRY(url_of(node, is_primary));
    const auto parsed = types::parse_database_url(url.text);
    database.type =
        parsed ? parsed->type : types::type_of_driver(TRY(setting(node["adapter"])).text);
    if (database.type.empty()) {
      return fail(ErrorCode::kUnsupported, "cannot use " + quote(name.native()),
                  fmt::format("line {}: there are no checkpoints for its adapter", node.line));
    }
    if (database.type == "sqlite" || database.type == "duckdb") {
      const std::string path = parsed ? parsed->name : TRY(setting(node["database"])).text;
      database.fields["path"] = {(application / path).lexically_normal()};
      return {};
    }
    // Without a host, libpq uses its socket.
    if (database.type == "postgres" && !parsed) database.fields["host"] = {};
    database.set("connection_string", url, dotenv);
    for (const auto& [key, field] : kRailsKeys) {
      const std::string host = database.value("host", dotenv);
      if (key == std::string_view("socket") && !host.empty() && host != "localhost") continue;
      database.set(field, TRY(setting(node[key])), dotenv);
    }
    return {};
  }
};

}  // namespace

Result<std::vector<SourcedDatabase>> read_rails(const fs::path& root, const fs::path& file,
                                                std::string_view environment,
                                                const types::Dotenv& dotenv) {
  const ErbTemplate erb(TRY(plain_text(file.native(), TRY(read_inside(root, file)))), dotenv);
  const Yaml document = TRY(parse_yaml(file.native(), erb.yaml()));
  const RailsFile rails{file, (root / file).parent_path().parent_path(), erb, dotenv};
  const Yaml& section = document[environment];
  const bool has_several = std::ranges::all_of(
      section.items, [](const Yaml& item) { return item.is(Yaml::Kind::kMap); });
  std::vector<Yaml> nodes = has_several ? section.items : std::vector{section};
  std::erase_if(nodes, [](const Yaml& node) { return node["replica"].text == "true"; });
  std::ranges::stable_partition(nodes, [](const Yaml& node) { return node.key == "primary"; });
  std::vector<SourcedDatabase> databases;
  for (const Yaml& node : nodes) {
    SourcedDatabase& database = databases.emplace_back();
    database.entry = std::string(environment) + (has_several ? "." + node.key : "");
    if (auto filled = rails.fill(node, databases.size() == 1, database); !filled) {
      database.problem = std::move(filled.error());
    }
  }
  return databases;
}

}  // namespace agents::project
