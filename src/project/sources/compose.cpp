#include "project/sources/compose.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/sources/compose_file.hpp"

namespace agents::project {
namespace {

// What the usual images of a server have in common. Each list has spaces between its words.
struct ServerImage {
  std::string_view type;
  std::string_view images;
  std::string_view port;
  std::string_view database;  // These three are variables.
  std::string_view user;
  std::string_view password;
  std::string_view superuser;
  std::string_view superuser_password;
};
constexpr std::array<ServerImage, 2> kServerImages = {
    {{"postgres", "postgres postgresql postgis pgvector timescaledb timescaledb-ha paradedb",
      "5432", "POSTGRES_DB POSTGRESQL_DATABASE",
      "POSTGRES_USER POSTGRESQL_USERNAME POSTGRESQL_USER", "POSTGRES_PASSWORD POSTGRESQL_PASSWORD",
      "postgres", "POSTGRES_PASSWORD POSTGRESQL_PASSWORD"},
     {"mysql", "mysql mysql-server mariadb percona percona-server", "3306",
      "MARIADB_DATABASE MYSQL_DATABASE", "MARIADB_USER MYSQL_USER",
      "MARIADB_PASSWORD MYSQL_PASSWORD", "root", "MARIADB_ROOT_PASSWORD MYSQL_ROOT_PASSWORD"}}};

// By its image or, if it builds its own, by its port.
const ServerImage* server_in(const ComposeFile& file, const Yaml& service) {
  std::string image = file.setting(service["image"].text).text;
  image.erase(0, image.rfind('/') + 1);
  image = image.substr(0, image.find_first_of(":@"));
  const std::vector<ComposeFile::Port> ports = file.ports(service);
  for (const ServerImage& server : kServerImages) {
    if (std::ranges::count(split(server.images, ' '), image) > 0) return &server;
    if (!service["build"].is(Yaml::Kind::kNull) &&
        std::ranges::count(ports, server.port, &ComposeFile::Port::target) > 0) {
      return &server;
    }
  }
  return nullptr;
}

Setting first_set(const ComposeFile::Environment& environment, std::string_view names,
                  const std::string& ending = {}) {
  for (const std::string_view name : split(names, ' ')) {
    const auto found = environment.find(std::string(name) + ending);
    if (found != environment.end() && !found->second.text.empty()) return found->second;
  }
  return {};
}

struct ServiceReader {
  const fs::path& root;
  const ComposeFile& file;
  const types::Dotenv& dotenv;

  Result<void> read_login(const ServerImage& server, const Yaml& node,
                          ComposeService& service) const {
    const ComposeFile::Environment environment = TRY(file.environment(node));
    for (const std::string_view names : {server.database, server.user, server.password}) {
      for (const std::string_view name : split(names, ' ')) {
        const auto found = environment.find(name);
        if (found == environment.end() || !found->second.text.empty() ||
            found->second.unset.empty())
          continue;
        return dotenv.missing(found->second.unset, "cannot tell the login of " + quote(node.key));
      }
    }
    SourcedDatabase& database = service.database;
    Setting user = first_set(environment, server.user);
    const std::string_view passwords = user.text.empty() || user.text == server.superuser
                                           ? server.superuser_password
                                           : server.password;
    if (user.text.empty()) user.text = server.superuser;
    const Setting name = first_set(environment, server.database);
    service.names_database = !name.text.empty();
    database.set("user", user, dotenv);
    database.set("dbname", name.text.empty() && server.type == "postgres" ? user : name, dotenv);
    database.set("password", first_set(environment, passwords), dotenv);
    const auto mounts = file.mounts(node);
    const auto secret = mounts.find(first_set(environment, passwords, "_FILE").text);
    if (secret != mounts.end()) {
      database.fields["password"] = {secret->second, FieldValue::Source::kFile};
    }
    return {};
  }

  Result<void> read_address(const ServerImage& server, const Yaml& node,
                            SourcedDatabase& database) const {
    std::vector<ComposeFile::Port> ports = file.ports(node);
    std::erase_if(ports, [](const auto& port) { return port.published.text.empty(); });
    std::ranges::stable_partition(ports,
                                  [&](const auto& port) { return port.target == server.port; });
    if (ports.empty() && node["network_mode"].text == "host") {
      ports.push_back({.published = {std::string(server.port)}});
    }
    if (ports.empty()) {
      return fail(ErrorCode::kUnsupported,
                  fmt::format("the service '{}' publishes no fixed port", node.key), {},
                  fmt::format("give it `ports: [\"127.0.0.1:{0}:{0}\"]`", server.port));
    }
    database.fields["host"] = {ports.front().address.empty() ? "127.0.0.1" : ports.front().address};
    database.set("port", ports.front().published, dotenv);
    return {};
  }

  ComposeService read(const ServerImage& server, const Yaml& node) const {
    ComposeService service{.database = {.entry = node.key, .type = std::string(server.type)},
                           .hosts = {node.key}};
    for (const char* key : {"container_name", "hostname"}) {
      if (!node[key].text.empty()) service.hosts.push_back(file.setting(node[key].text).text);
    }
    for (const auto& [target, source] : file.mounts(node)) {
      const bool holds_data = target.starts_with("/var/lib/") || target.starts_with("/bitnami/");
      if (holds_data && is_within(source, root)) service.data_folders.push_back(source);
    }
    const auto login = read_login(server, node, service);
    const auto address = read_address(server, node, service.database);
    if (!login) service.database.problem = login.error();
    if (!address) service.database.problem = address.error();
    return service;
  }
};

}  // namespace

Result<std::vector<ComposeService>> read_compose(const fs::path& root, const fs::path& file,
                                                 const types::Dotenv& dotenv) {
  const ComposeFile compose = TRY(ComposeFile::read(root, file, dotenv));
  const ServiceReader reader{root, compose, dotenv};
  std::vector<ComposeService> services;
  for (const Yaml& node : compose.services()) {
    if (const auto* server = server_in(compose, node))
      services.push_back(reader.read(*server, node));
  }
  return services;
}

}  // namespace agents::project
