#include "types/fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/redaction.hpp"
#include "base/small_file.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "types/variables/dotenv.hpp"
#include "types/variables/expansion.hpp"

namespace agents::types {
namespace {

using Source = FieldValue::Source;

// The flags that `resource add` has for every type.
constexpr std::array<std::string_view, 19> kReservedFields = {
    "allow_missing", "env_file", "exclude",  "guard_action", "help",
    "hide",          "home",     "json",     "lock_timeout", "max_rows_lost",
    "no_excludes",   "no_guard", "no_hide",  "no_volatile",  "protect",
    "read_only",     "update",   "volatile", "writable"};

Failure wrong_value(std::string_view field, std::string_view expected) {
  return fail(ErrorCode::kUsage, fmt::format("--{} takes {}", flag_name(field), expected));
}

Result<FieldValue> normalize_value(std::string_view name, const FieldDefinition& field,
                                   FieldValue value) {
  if (value.source == Source::kLiteral) {
    value.text = TRY(normalize_literal(name, field, value.text));
  } else if (value.source == Source::kFile) {
    if (!field.secret) return wrong_value(name, "a value; only secret fields are read from a file");
    value.text = TRY(absolute_path(value.text)).native();
  } else if (!is_variable_name(value.text)) {
    return wrong_value(std::string(name) + "_env", "the name of an environment variable");
  }
  return value;
}

bool is_name(std::string_view name, std::string_view punctuation) {
  return !name.empty() && name.size() <= 64 && name == to_lower(name) &&
         is_alphanumeric(name.front()) && std::ranges::all_of(name, [&](char c) {
           return is_alphanumeric(c) || contains(punctuation, c);
         });
}

Failure bad_field(std::string_view name, std::string_view problem, std::string hint) {
  return fail(ErrorCode::kInvalidArgument, fmt::format("field '{}' {}", name, problem), {},
              std::move(hint));
}

Result<void> check_field(const std::string& name, const FieldDefinition& field,
                         const FieldMap& all_fields) {
  if (!is_name(name, "_")) {
    return bad_field(name, "has an invalid name", "use lower-case letters, digits and '_'");
  }
  if (std::ranges::find(kReservedFields, name) != kReservedFields.end()) {
    return bad_field(name, "has the name of a built-in flag", "rename it");
  }
  if (field.secret && (all_fields.contains(name + "_env") || all_fields.contains(name + "_file"))) {
    return bad_field(name, "is secret, so its -env and -file flags are taken",
                     "rename the other field");
  }
  if (!field.default_value) return {};
  if (field.secret) {
    return bad_field(name, "is secret and cannot have a default",
                     fmt::format("give it to each resource, as --{}-env", flag_name(name)));
  }
  if (const auto value = normalize_literal(name, field, *field.default_value); !value) {
    return bad_field(name, "has an invalid default", value.error().message);
  }
  return {};
}

}  // namespace

std::string flag_name(std::string_view field) {
  return replace_all(field, "_", "-");
}

std::string field_name(std::string_view typed) {
  return replace_all(to_lower(typed), "-", "_");
}

Result<std::string> normalize_literal(std::string_view name, const FieldDefinition& field,
                                      const std::string& text) {
  if (contains(text, '\0')) return wrong_value(name, "text without a NUL byte");
  switch (field.type) {
    case FieldType::kInteger:
      if (!parse_integer(text)) return wrong_value(name, "a whole number");
      return text;
    case FieldType::kBoolean:
      if (const auto value = parse_boolean(text)) return *value ? "true" : "false";
      return wrong_value(name, "true or false");
    case FieldType::kPath:
      if (text.empty()) return wrong_value(name, "a path, which cannot be empty");
      if (text == ":memory:") return text;
      return TRY(absolute_path(text)).native();
    default: return text;
  }
}

Result<FieldValues> normalize_values(const FieldValues& given, const FieldMap& fields) {
  FieldValues values;
  for (const auto& [typed, value] : given) {
    const auto field = fields.find(field_name(typed));
    if (field == fields.end()) {
      std::vector<std::string> names;
      for (const auto& [name, definition] : fields) names.push_back(name);
      return fail(ErrorCode::kUsage, "this type has no field " + quote(typed), {},
                  did_you_mean(typed, names, "its fields are: " + join(names, ", ")));
    }
    values[field->first] = TRY(normalize_value(field->first, field->second, value));
  }
  return values;
}

FieldValues with_defaults(FieldValues values, const FieldMap& fields) {
  for (const auto& [name, field] : fields) {
    if (!field.default_value || values.contains(name)) continue;
    values[name].text =
        normalize_literal(name, field, *field.default_value).value_or(*field.default_value);
  }
  return values;
}

Result<void> check_required(const FieldValues& values, const FieldMap& fields) {
  for (const auto& [name, field] : fields) {
    if (!field.required || field.default_value || values.contains(name)) continue;
    return fail(
        ErrorCode::kUsage, fmt::format("--{} is required", flag_name(name)), {},
        on_command_line(fmt::format("add --{} VALUE  ({})", flag_name(name), field.description)));
  }
  return {};
}

Result<std::string> resolve_value(std::string_view field, const FieldValue& value,
                                  const std::string& env_file) {
  if (value.source == Source::kLiteral) return value.text;
  const std::string headline = "cannot read the secret " + quote(field);
  if (value.source == Source::kEnvironment) {
    const Dotenv file = TRY(Dotenv::read(env_file));
    if (auto secret = TRY(file.find(value.text))) return std::move(*secret);
    return file.missing(value.text, headline);
  }
  // Not with decode_text()'s own error, which would quote a byte of it.
  auto decoded = decode_text(TRY(retitled(read_small_file(value.text), headline)));
  if (!decoded) {
    return fail(ErrorCode::kInvalidArgument, headline,
                quote(value.text) + " is neither UTF-8 nor has a byte-order mark",
                "save it as UTF-8, or give the secret's bytes in an environment variable");
  }
  std::string secret = std::move(*decoded);
  if (secret.ends_with('\n')) secret.pop_back();
  if (secret.ends_with('\r')) secret.pop_back();
  return secret;
}

std::string mask_value(const FieldDefinition& field, std::string_view value) {
  return field.type == FieldType::kConnectionString ? mask_database_url(value) : std::string(kMask);
}

Result<void> check_new_type(const ResourceTypeDefinition& type, TypeRegistryMap registry) {
  if (!is_name(type.name, "._-")) {
    return fail(ErrorCode::kInvalidArgument, quote(type.name) + " is not a valid type name", {},
                "use lower-case letters, digits, '.', '_' and '-'");
  }
  if (find_type(type.name, registry)) {
    return fail(ErrorCode::kAlreadyExists, "the type " + quote(type.name) + " already exists", {},
                "choose another name" +
                    on_command_line("or remove it first: agents type remove " + type.name));
  }
  if (type.inherits.empty()) {
    return fail(ErrorCode::kInvalidArgument, "the type " + quote(type.name) + " has no parent", {},
                on_command_line("let it inherit from a type in: agents type list"));
  }
  registry[type.name] = type;
  const FieldMap all_fields = TRY(resolve_fields(type.name, registry));
  const FieldMap inherited = TRY(resolve_fields(type.inherits, registry));
  for (const auto& [name, field] : all_fields) {
    TRY(check_field(name, field, all_fields));
    const auto original = inherited.find(name);
    if (original != inherited.end() && original->second.secret && !field.secret) {
      return bad_field(name, "is secret in the parent type", "keep it secret");
    }
  }
  return {};
}

}  // namespace agents::types
