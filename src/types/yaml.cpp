#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "agents/types.hpp"
#include "base/errors.hpp"
#include "base/pasted_text.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "types/fields.hpp"
#include "types/yaml_limits.hpp"

namespace agents {
namespace {

Failure invalid_at(const YAML::Mark& mark, const std::string& problem,
                   const std::string& hint = {}) {
  return fail(ErrorCode::kInvalidArgument, "invalid type definition",
              mark.is_null() ? problem : fmt::format("line {}: {}", mark.line + 1, problem),
              hint.empty() ? on_command_line("see an example: agents type add --help") : hint);
}

// YAML parsers keep one of two equal keys in silence. With no `known` keys, any is allowed.
Result<void> check_keys(const YAML::Node& node, const std::vector<std::string>& known) {
  if (!node.IsMap()) return invalid_at(node.Mark(), "expected `key: value` lines");
  std::set<std::string> seen;
  for (const auto& entry : node) {
    const std::string& key = entry.first.Scalar();
    if (!known.empty() && std::ranges::find(known, key) == known.end()) {
      return invalid_at(entry.first.Mark(), "unknown key " + quote(key),
                        did_you_mean(key, known, "the keys are: " + join(known, ", ")));
    }
    if (!seen.insert(types::field_name(key)).second) {
      return invalid_at(entry.first.Mark(), quote(key) + " is given twice", "remove one of them");
    }
  }
  return {};
}

bool is_given(const YAML::Node& node) {
  return node.IsDefined() && !node.IsNull();
}

// Each of these leaves `value` alone if the key is absent.
Result<void> read(const YAML::Node& map, const std::string& key, std::string& value) {
  const YAML::Node node = map[key];
  if (!is_given(node)) return {};
  if (!node.IsScalar()) return invalid_at(node.Mark(), quote(key) + " takes a single value");
  value = node.Scalar();
  return {};
}

Result<void> read(const YAML::Node& map, const std::string& key, bool& value) {
  const YAML::Node node = map[key];
  if (!is_given(node)) return {};
  const std::optional<bool> parsed = parse_boolean(node.Scalar());
  if (!parsed) return invalid_at(node.Mark(), quote(key) + " takes true or false");
  value = *parsed;
  return {};
}

template <class Enum>
Result<void> read(const YAML::Node& map, const std::string& key, Enum& value, Enum last) {
  std::string word(to_string(value));
  TRY(read(map, key, word));
  std::vector<std::string> names;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    value = static_cast<Enum>(i);
    if (types::field_name(word) == to_string(value)) return {};
    names.emplace_back(to_string(value));
  }
  return invalid_at(map[key].Mark(), fmt::format("unknown {} '{}'", key, word),
                    did_you_mean(word, names, "use one of: " + join(names, ", ")));
}

// `field` is the parent's definition, if there is one.
Result<FieldDefinition> read_field(const YAML::Node& node, FieldDefinition field) {
  if (node.IsNull()) return field;
  TRY(check_keys(node, {"type", "required", "default", "secret", "description"}));
  TRY(read(node, "type", field.type, FieldType::kConnectionString));
  TRY(read(node, "required", field.required));
  TRY(read(node, "secret", field.secret));
  TRY(read(node, "description", field.description));
  if (is_given(node["default"])) TRY(read(node, "default", field.default_value.emplace()));
  return field;
}

Result<ResourceTypeDefinition> read_type(const YAML::Node& root, const TypeRegistryMap& registry) {
  TRY(check_keys(root, {"name", "inherits", "description", "kind", "sandbox_strategy",
                        "user_addable", "fields"}));
  ResourceTypeDefinition type{.inherits = "resource"};
  TRY(read(root, "name", type.name));
  if (type.name.empty()) return invalid_at(YAML::Mark::null_mark(), "'name' is missing");
  TRY(read(root, "inherits", type.inherits));
  type.name = to_lower(type.name);
  type.inherits = to_lower(type.inherits);

  FieldMap inherited;
  if (const auto parent = find_type(type.inherits, registry)) {
    type.inherits = parent->name;
    type.kind = parent->kind;
    type.sandbox_strategy = parent->sandbox_strategy;
    inherited = TRY(resolve_fields(parent->name, registry));
  }
  TRY(read(root, "description", type.description));
  TRY(read(root, "kind", type.kind));
  TRY(read(root, "sandbox_strategy", type.sandbox_strategy, SandboxStrategy::kClone));
  TRY(read(root, "user_addable", type.user_addable));

  const YAML::Node fields = root["fields"];
  if (!is_given(fields)) return type;
  TRY(check_keys(fields, {}));
  for (const auto& entry : fields) {
    const std::string name = types::field_name(entry.first.Scalar());
    type.fields[name] = TRY(read_field(entry.second, inherited[name]));
  }
  return type;
}

Result<ResourceTypeDefinition> read_document(const std::string& text,
                                             const TypeRegistryMap& registry) {
  try {
    const std::vector<YAML::Node> documents = types::load_yaml_within_limits(text);
    if (documents.empty()) return invalid_at(YAML::Mark::null_mark(), "the file is empty");
    if (documents.size() > 1) {
      return invalid_at(documents[1].Mark(), "a second document starts", "put one type in a file");
    }
    return read_type(documents.front(), registry);
  } catch (const YAML::Exception& exception) {
    const bool has_tabs = contains(text, "\n\t");
    return invalid_at(exception.mark, exception.msg,
                      has_tabs ? "indent with spaces, not tabs" : "");
  }
}

}  // namespace

Result<ResourceTypeDefinition> parse_type_yaml(std::string_view yaml,
                                               const TypeRegistryMap& registry) {
  // YAML ends a line at a CR alone too, but the parser does not.
  const std::string text =
      replace_all(replace_all(TRY(decode_text(yaml)), "\r\n", "\n"), "\r", "\n");
  auto type = read_document(text, registry);
  if (const auto advice = type ? std::nullopt : advice_on_pasting(text)) {
    advise_also(type.error(), *advice);
  }
  return type;
}

}  // namespace agents
