#include "types/declaration.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents {
namespace types {

FieldDefinition text_field(std::string description, std::optional<std::string> default_value) {
  return {.default_value = std::move(default_value), .description = std::move(description)};
}

constexpr std::string_view kListNote = "; repeat it, or put commas between the names";

FieldDefinition list_field(const std::string& description) {
  return text_field(description + std::string(kListNote));
}

bool is_list(const FieldDefinition& field) {
  return field.description.ends_with(kListNote);
}

FieldDefinition path_field(std::string description) {
  return {.type = FieldType::kPath, .description = std::move(description)};
}

FieldDefinition secret_field(std::string description, FieldType type) {
  return {.type = type, .secret = true, .description = std::move(description)};
}

FieldDefinition integer_field(std::string description, std::optional<std::string> default_value) {
  return {.type = FieldType::kInteger,
          .default_value = std::move(default_value),
          .description = std::move(description)};
}

FieldDefinition boolean_field(std::string description) {
  return {
      .type = FieldType::kBoolean, .default_value = "true", .description = std::move(description)};
}

FieldDefinition required(FieldDefinition field) {
  field.required = true;
  return field;
}

FieldMap server_fields(std::optional<std::string> default_port, FieldMap more) {
  more.insert({
      {"connection_string", secret_field("A URL or key=value list; it overrides the other fields",
                                         FieldType::kConnectionString)},
      {"host", text_field("The server's name or address, or a socket's path", "localhost")},
      {"port", integer_field("The server's port", std::move(default_port))},
      {"dbname", text_field("The database")},
      {"user", text_field("The login")},
      {"password", secret_field("The login's password")},
      {"ssl_mode", text_field("TLS: disable, prefer, require, verify-ca or verify-full")},
      {"ssl_ca", path_field("The certificate authority that signed the server's certificate")},
      {"ssl_cert", path_field("The client's certificate")},
      {"ssl_key", path_field("The client's private key")},
      {"connect_timeout", integer_field("Seconds to wait for the server", "10")},
      {"statement_timeout",
       integer_field("Seconds that a statement of yours may take; 0 for ever", "600")},
  });
  return more;
}

ResourceTypeDefinition declare(std::string name, std::string parent, std::string description,
                               FieldMap fields) {
  return {.name = std::move(name),
          .inherits = std::move(parent),
          .description = std::move(description),
          .sandbox_strategy = SandboxStrategy::kClone,
          .fields = std::move(fields),
          .built_in = true};
}

ResourceTypeDefinition declare_database(std::string name, std::string description, FieldMap fields,
                                        std::vector<std::string> aliases) {
  ResourceTypeDefinition type =
      declare(std::move(name), "database", std::move(description), std::move(fields));
  type.sandbox_strategy = SandboxStrategy::kTransactionRollback;
  type.aliases = std::move(aliases);
  return type;
}

ResourceTypeDefinition declare_family(std::string name, std::string parent,
                                      SandboxStrategy strategy, std::string description) {
  ResourceTypeDefinition type =
      declare(std::move(name), std::move(parent), std::move(description), {});
  type.sandbox_strategy = strategy;
  type.user_addable = false;
  return type;
}

bool goes_by(const ResourceTypeDefinition& type, std::string_view word) {
  const std::string lower = to_lower(word);
  return type.name == lower || std::ranges::count(type.aliases, lower) > 0;
}

}  // namespace types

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
    case SandboxStrategy::kNone: return "none";
    case SandboxStrategy::kTransactionRollback: return "transaction_rollback";
    case SandboxStrategy::kClone: return "clone";
  }
  return {};
}

}  // namespace agents
