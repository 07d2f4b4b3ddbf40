#include "project/file/resource_entry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "project/file/keys.hpp"
#include "types/declaration.hpp"
#include "types/fields.hpp"
#include "types/variables/expansion.hpp"
#include "workspace/names.hpp"

namespace agents::project {
namespace {

using Source = FieldValue::Source;

// The field that a key sets, and how.
using FieldKeys = std::map<std::string, std::pair<std::string, Source>>;

// A variable could change these without `init`.
constexpr std::array<std::string_view, 5> kProgramFields = {"agent", "allow_read", "command",
                                                            "confine", "docker_path"};

FieldKeys keys_of(const FieldMap& fields) {
  FieldKeys keys;
  for (const auto& [name, field] : fields) {
    const std::string key = types::flag_name(name);
    keys[key] = {name, Source::kLiteral};
    keys.try_emplace(key + "-env", name, Source::kEnvironment);
    if (field.secret) keys.try_emplace(key + "-file", name, Source::kFile);
  }
  return keys;
}

Result<std::string> relative_path_of(const Yaml& node) {
  std::string path = TRY(text_of(node));
  if (path.empty()) return invalid_at(node, quote(node.key) + " is empty", "give it a path");
  if (path.find_first_of("/~") != 0) return path;
  return invalid_at(node, quote(node.key) + " is an absolute path, which a teammate would not have",
                    "write it from the folder of agents.yaml");
}

Result<std::string> variable_of(const Yaml& node, const std::string& name) {
  std::string variable = TRY(text_of(node));
  if (std::ranges::count(kProgramFields, name) > 0) {
    return invalid_at(node, "a variable cannot choose a program, or what it may reach",
                      "write the value after `" + types::flag_name(name) + ":`");
  }
  if (types::is_variable_name(variable)) return variable;
  return invalid_at(node, quote(node.key) + " takes the name of a variable",
                    "write only the name, without $ or its value");
}

Result<std::string> literal_of(const Yaml& node, const FieldDefinition& field) {
  const std::string by_variable = fmt::format("write `{}-env: VARIABLE`", node.key);
  if (field.secret) {
    return invalid_at(node, quote(node.key) + " is secret, and this file is meant to be committed",
                      by_variable + ", and set that variable in .env");
  }
  const std::string text =
      types::is_list(field) ? join(TRY(texts_of(node)), ",") : TRY(text_of(node));
  if (text.starts_with('$')) {
    return invalid_at(node, "variables are not expanded here", by_variable);
  }
  if (field.type == FieldType::kPath) return relative_path_of(node);
  if (node.key == "host" && text.find_first_of("/~") == 0) {
    return invalid_at(node, "'host' is an absolute path, which a teammate would not have",
                      by_variable);
  }
  if (contains(text, "://") && !credentials_in(text).empty()) {
    return invalid_at(node, quote(node.key) + " holds a credential", by_variable);
  }
  if (auto normal = types::normalize_literal(node.key, field, text)) return normal;
  return invalid_at(
      node, quote(node.key) + " has a value of the wrong kind",
      field.type == FieldType::kInteger ? "write a whole number" : "write true or false");
}

Result<void> read_fields(const Yaml& node, const FieldMap& fields, ResourceEntry& entry) {
  const FieldKeys keys = keys_of(fields);
  std::vector<std::string> known = {"type",    "from",     "env-file", "read-only",
                                    "exclude", "volatile", "hide"};
  for (const auto& [key, meaning] : keys) known.push_back(key);
  TRY(check_keys(node, known));
  for (const Yaml& item : node.items) {
    const auto key = keys.find(item.key);
    if (key == keys.end()) continue;
    if (item.is(Yaml::Kind::kNull)) {
      return invalid_at(item, quote(item.key) + " has no value", "give it one, or remove it");
    }
    const auto& [name, source] = key->second;
    FieldValue value{.source = source};
    if (source == Source::kLiteral) value.text = TRY(literal_of(item, fields.at(name)));
    if (source == Source::kEnvironment) value.text = TRY(variable_of(item, name));
    if (source == Source::kFile) value.text = TRY(relative_path_of(item));
    if (entry.fields.emplace(name, std::move(value)).second) continue;
    return invalid_at(item, quote(types::flag_name(name)) + " is given in two ways",
                      "remove one of them");
  }
  for (const auto& [name, field] : fields) {
    if (!field.required || field.default_value || entry.fields.contains(name) ||
        !node["from"].is(Yaml::Kind::kNull)) {
      continue;
    }
    return invalid_at(node, fmt::format("'{}' lacks '{}'", node.key, types::flag_name(name)),
                      "add it: " + field.description);
  }
  return {};
}

Result<std::string> type_of(const Yaml& node, const TypeRegistryMap& types) {
  std::vector<std::string> addable;
  for (const auto& [name, type] : types) {
    if (type.user_addable) addable.push_back(name);
  }
  const std::string word = TRY(text_of(node["type"]));
  const std::string choice = "use one of: " + join(addable, ", ");
  if (word.empty()) {
    return invalid_at(node, quote(node.key) + " has no 'type'", "add it, and " + choice);
  }
  const auto type = find_type(word, types);
  if (type && type->user_addable) return type->name;
  return invalid_at(node["type"], "unknown type " + quote_masked(word),
                    did_you_mean(word, addable, choice));
}

Result<std::string> source_of(const Yaml& node) {
  std::string from = TRY(relative_path_of(node));
  const std::size_t colon = from.rfind(':');
  if (colon != std::string::npos && colon > 0 && colon + 1 < from.size()) return from;
  return invalid_at(node, "'from' takes FILE:ENTRY",
                    "write compose.yaml:SERVICE, or config/database.yml:development");
}

}  // namespace

Result<ResourceEntry> read_resource_entry(const Yaml& node, const TypeRegistryMap& types) {
  if (!workspace::check_new_name("local/" + node.key)) {
    return invalid_at(node, quote_masked(node.key) + " is not a valid name for a resource",
                      "use letters, digits, '_', '-' and '.', without a namespace");
  }
  TRY(check_keys(node, {}));
  ResourceEntry entry{.name = node.key};
  entry.type = TRY(type_of(node, types));
  TRY(read_fields(node, TRY(resolve_fields(entry.type, types)), entry));
  entry.excludes = TRY(texts_of(node["exclude"]));
  entry.volatiles = TRY(texts_of(node["volatile"]));
  entry.hidden = TRY(texts_of(node["hide"]));
  if (!node["from"].is(Yaml::Kind::kNull)) entry.from = TRY(source_of(node["from"]));
  if (const Yaml& file = node["env-file"]; !file.is(Yaml::Kind::kNull)) {
    entry.env_file = TRY(relative_path_of(file));
  }
  if (const Yaml& flag = node["read-only"]; !flag.is(Yaml::Kind::kNull)) {
    const std::optional<bool> value = parse_boolean(flag.text);
    if (!value) return invalid_at(flag, "'read-only' is no switch", "write true or false");
    entry.read_only = *value;
  }
  return entry;
}

}  // namespace agents::project
