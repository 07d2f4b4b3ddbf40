#include "agents/types.hpp"
#include "base/os/paths.hpp"

namespace agents {
namespace {

using enum SandboxStrategy;

FieldDefinition text(std::string description, std::optional<std::string> default_value = {}) {
  return {.default_value = std::move(default_value), .description = std::move(description)};
}

FieldDefinition path(std::string description) {
  return {.type = FieldType::kPath, .description = std::move(description)};
}

FieldDefinition secret(std::string description, FieldType type = FieldType::kString) {
  return {.type = type, .secret = true, .description = std::move(description)};
}

FieldDefinition integer(std::string description, std::optional<std::string> default_value) {
  return {.type = FieldType::kInteger,
          .default_value = std::move(default_value),
          .description = std::move(description)};
}

FieldDefinition required(FieldDefinition field) {
  field.required = true;
  return field;
}

FieldMap server_fields(std::optional<std::string> default_port, FieldMap more = {}) {
  more.insert({
      {"connection_string", secret("A URL or key=value list; it overrides the other fields",
                                   FieldType::kConnectionString)},
      {"host", text("The server's name or address, or a socket's path", "localhost")},
      {"port", integer("The server's port", std::move(default_port))},
      {"dbname", text("The database")},
      {"user", text("The login")},
      {"password", secret("The login's password")},
      {"ssl_mode", text("TLS: disable, prefer, require, verify-ca or verify-full")},
      {"ssl_ca", path("The certificate authority that signed the server's certificate")},
      {"ssl_cert", path("The client's certificate")},
      {"ssl_key", path("The client's private key")},
      {"connect_timeout", integer("Seconds to wait for the server", "10")},
      {"statement_timeout",
       integer("Seconds that a statement of yours may take; 0 for ever", "600")},
  });
  return more;
}

// A default here would hide libpq's variables from it, so they take its place.
FieldMap postgres_fields() {
  FieldMap fields = server_fields("5432");
  for (const auto& [field, variable] : {std::pair{"host", "PGHOST"}, {"port", "PGPORT"}}) {
    if (auto value = environment_variable(variable))
      fields.at(field).default_value = std::move(value);
    if (environment_variable("PGSERVICE")) fields.at(field).default_value.reset();
  }
  return fields;
}

// The driver has the defaults. Here they would hide those in ~/.my.cnf.
FieldMap mysql_fields() {
  FieldMap fields = server_fields({});
  fields.at("host").default_value.reset();
  return fields;
}

class Builder {
 public:
  // A type that only groups others.
  void family(const std::string& name, std::string parent, SandboxStrategy strategy,
              std::string description) {
    add(name, std::move(parent), strategy, std::move(description), {});
    types.at(name).user_addable = false;
  }

  void add(const std::string& name, std::string parent, SandboxStrategy strategy,
           std::string description, FieldMap fields) {
    types[name] = {.name = name,
                   .inherits = std::move(parent),
                   .description = std::move(description),
                   .sandbox_strategy = strategy,
                   .fields = std::move(fields),
                   .built_in = true};
  }

  TypeRegistryMap types;
};

void add_databases(Builder& builder) {
  const auto add = [&](const std::string& name, std::string description, FieldMap fields) {
    builder.add(name, "database", kTransactionRollback, std::move(description), std::move(fields));
  };
  builder.family("database", "resource", kTransactionRollback, "Any SQL database");
  add("sqlite", "A SQLite database file", {{"path", required(path("The database file"))}});
  add("duckdb", "A DuckDB database", {{"path", required(path("The database file, or :memory:"))}});
  add("postgres", "A PostgreSQL database", postgres_fields());
  add("mysql", "A MySQL or MariaDB database", mysql_fields());
  const FieldMap server = server_fields({});
  const FieldDefinition schema = text("The schema to work in, if not the login's own");
  add("odbc", "A database reached through an ODBC driver",
      {{"connection_string",
        required(secret("The ODBC connection string", FieldType::kConnectionString))},
       {"schema", schema},
       {"connect_timeout", server.at("connect_timeout")},
       {"statement_timeout", server.at("statement_timeout")}});
  add("dbx", "A database reached through a DBX agent",
      server_fields({}, {{"agent", required(text("The command that starts the agent"))},
                         {"working_dir", path("The folder in which the agent runs")},
                         {"url_params", secret("The driver's options, as a=1&b=2")},
                         {"schema", schema}}));
}

void add_containers(Builder& builder) {
  const FieldDefinition timeout =
      integer("Seconds that the client may stay silent; 0 for ever", "120");
  const FieldMap container = {
      {"container", required(text("The container's name or id"))},
      {"volumes", text("The mounts that checkpoints cover: their paths, with commas between")},
      {"timeout", timeout}};
  builder.family("container", "resource", kClone, "The files of a container");
  builder.add("container.docker", "container", kClone, "A Docker container", container);
  builder.add("container.podman", "container", kClone, "A Podman container", container);
  builder.add(
      "container.devcontainer", "container", kClone, "A development container",
      {{"workspace_folder", required(path("The folder that holds .devcontainer"))},
       {"config", text("Which of several configurations to use: its folder in .devcontainer")},
       {"docker_path", text("The container client to use", "docker")},
       {"mount_git_root",
        {.type = FieldType::kBoolean,
         .default_value = "true",
         .description = "Mount all of the git repository that the folder is in"}},
       {"timeout", timeout}});
}

void add_language_servers(Builder& builder) {
  const std::string command = "The command that starts the server";
  builder.add(
      "lsp", "resource", kClone, "A project seen through a language server",
      {{"root", required(path("The project's folder"))},
       {"command", required(text(command))},
       {"timeout", integer("Seconds to wait for each of the server's answers", "30")},
       {"allow_read", text("What else the server may read: absolute paths, with colons between")},
       {"confine",
        {.type = FieldType::kBoolean,
         .default_value = "true",
         .description = "Whether the kernel keeps the server from other files"}}});
  builder.add("lsp.clangd", "lsp", kClone, "A C or C++ project seen through clangd",
              {{"command", text(command, "clangd")}});
  builder.add("lsp.pylsp", "lsp", kClone, "A Python project seen through pylsp",
              {{"command", text(command, "pylsp")}});
}

void add_cloud(Builder& builder) {
  builder.family("cloud", "resource", kClone, "Storage in a cloud");
  builder.add("cloud.s3", "cloud", kClone, "A bucket in S3 or a compatible store",
              {{"bucket", required(text("The bucket"))},
               {"prefix", text("Only the keys below this folder")},
               {"endpoint", text("The URL of a store other than AWS")},
               {"region", text("The bucket's region")},
               {"access_key_id", secret("The access key's id")},
               {"secret_access_key", secret("The access key's secret")},
               {"session_token", secret("The token of a temporary access key")},
               {"profile", text("The profile in AWS's files that has the key")},
               {"addressing_style", text("Where a URL names the bucket: path or virtual")},
               {"sandbox_bucket", text("The bucket in which sandboxes are made")},
               {"ssl_ca", path("The certificate authority that signed the store's certificate")},
               {"timeout", integer("Seconds that the store may stay silent", "30")}});
}

TypeRegistryMap build_types() {
  Builder builder;
  builder.family("resource", "", kNone, "The root of all types");
  builder.add("file", "resource", kClone, "One file", {{"path", required(path("The file"))}});
  builder.add("directory", "resource", kClone, "A folder and everything in it",
              {{"path", required(path("The folder"))}});
  add_databases(builder);
  add_containers(builder);
  add_language_servers(builder);
  add_cloud(builder);
  return std::move(builder.types);
}

}  // namespace

const TypeRegistryMap& built_in_types() {
  static const TypeRegistryMap kTypes = build_types();
  return kTypes;
}

std::string_view to_string(FieldType type) {
  switch (type) {
    case FieldType::kString: return "string";
    case FieldType::kInteger: return "integer";
    case FieldType::kBoolean: return "boolean";
    case FieldType::kPath: return "path";
    case FieldType::kConnectionString: return "connection_string";
  }
  return {};
}

std::string_view to_string(SandboxStrategy strategy) {
  switch (strategy) {
    case kNone: return "none";
    case kTransactionRollback: return "transaction_rollback";
    case kClone: return "clone";
  }
  return {};
}

}  // namespace agents
