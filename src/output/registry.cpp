#include "output/registry.hpp"

#include "base/text.hpp"
#include "output/table.hpp"
#include "types/fields.hpp"

namespace agents::output {
namespace {

using Source = FieldValue::Source;

// A reference is shown under the flag that gave it.
std::string shown_name(const std::string& field, const FieldValue& value) {
  if (value.source == Source::kLiteral) return field;
  return field + (value.source == Source::kFile ? "_file" : "_env");
}

std::string in_one_line(const FieldValues& fields) {
  std::vector<std::string> words;
  for (const auto& [name, value] : fields)
    words.push_back(shown_name(name, value) + "=" + value.text);
  return join(words, " ");
}

void write_fields(JsonWriter& json, const FieldValues& fields) {
  json.key("fields").begin_object();
  for (const auto& [name, value] : fields) json.exact_text(shown_name(name, value), value.text);
  json.end_object();
}

FieldValues with_key(const Remote& remote) {
  FieldValues fields = remote.fields;
  fields["key"] = remote.key;
  return fields;
}

std::string yes_or_no(bool value) {
  return value ? "true" : "false";
}

std::string action_of(const Guard& guard) {
  return guard.response == Guard::Response::kRevert ? "revert" : "tell";
}

std::vector<std::string> chain_of(const ResourceTypeDefinition& type,
                                  const TypeRegistryMap& registry) {
  return resolve_inheritance_chain(type.name, registry).value_or(std::vector{type.name});
}

}  // namespace

std::string render_resource(const Resource& resource, Style style) {
  Table table;
  table.add({"name", resource.name}, Colour::kBold);
  table.add({"type", resource.type});
  table.add({"id", resource.id});
  for (const auto& [name, value] : resource.fields) {
    table.add({shown_name(name, value), value.text});
  }
  if (!resource.address.empty()) table.add({"address", resource.address});
  table.add({"read_only", yes_or_no(resource.read_only)});
  for (const std::string& pattern : resource.excludes) table.add({"exclude", pattern});
  for (const std::string& pattern : resource.volatiles) table.add({"volatile", pattern});
  for (const std::string& pattern : resource.hidden) table.add({"hide", pattern});
  if (!resource.env_file.empty()) table.add({"env_file", resource.env_file});
  const Guard& guard = resource.guard;
  if (guard.max_rows_lost) table.add({"max_rows_lost", std::to_string(*guard.max_rows_lost)});
  for (const std::string& pattern : guard.protect) table.add({"protect", pattern});
  if (!guard.empty()) table.add({"guard_action", action_of(guard)});
  if (!resource.sandbox_of.empty()) table.add({"sandbox_of", resource.sandbox_of});
  return table.render(style);
}

std::string render_resources(const std::vector<Resource>& resources, Style style) {
  Table table({"NAME", "TYPE", "ACCESS", "FIELDS"});
  for (const Resource& resource : resources) {
    table.add({resource.name, resource.type, resource.read_only ? "read-only" : "read-write",
               in_one_line(resource.fields)});
  }
  return table.render(style);
}

void write_resource(JsonWriter& json, const Resource& resource) {
  json.begin_object()
      .key("name")
      .text(resource.name)
      .key("type")
      .text(resource.type)
      .key("id")
      .text(resource.id);
  write_fields(json, resource.fields);
  json.key("read_only").boolean(resource.read_only).key("excludes").texts(resource.excludes);
  json.key("volatile").texts(resource.volatiles).key("hide").texts(resource.hidden);
  json.key("env_file").text_or_null(resource.env_file);
  json.key("guard").begin_object().key("max_rows_lost");
  if (resource.guard.max_rows_lost) {
    json.number(*resource.guard.max_rows_lost);
  } else {
    json.null();
  }
  json.key("protect").texts(resource.guard.protect);
  json.key("action").text(action_of(resource.guard)).end_object();
  if (!resource.address.empty()) json.exact_text("address", resource.address);
  json.key("sandbox_of").text_or_null(resource.sandbox_of).end_object();
}

std::string render_remotes(const std::vector<Remote>& remotes, Style style) {
  Table table({"NAME", "URL", "FIELDS"});
  for (const Remote& remote : remotes) {
    table.add({remote.name, remote.url, in_one_line(with_key(remote))});
  }
  return table.render(style);
}

void write_remote(JsonWriter& json, const Remote& remote) {
  json.begin_object().key("name").text(remote.name).exact_text("url", remote.url);
  write_fields(json, with_key(remote));
  json.end_object();
}

std::string render_type(const ResourceTypeDefinition& type, const TypeRegistryMap& registry,
                        Style style) {
  Table facts;
  facts.add({"name", type.name}, Colour::kBold);
  facts.add({"description", type.description});
  facts.add({"chain", join(chain_of(type, registry), " → ")});
  facts.add({"kind", type.kind});
  facts.add({"sandbox_strategy", std::string(to_string(type.sandbox_strategy))});
  facts.add({"user_addable", yes_or_no(type.user_addable)});
  if (const auto subtypes = find_subtypes(type.name, registry); !subtypes.empty()) {
    facts.add({"subtypes", join(subtypes, ", ")});
  }
  const FieldMap fields = resolve_fields(type.name, registry).value_or(type.fields);
  Table table({"FIELD", "TYPE", "NOTES", "DESCRIPTION"});
  for (const auto& [name, field] : fields) {
    std::vector<std::string> notes;
    if (field.required) notes.emplace_back("required");
    if (field.secret) notes.emplace_back("secret");
    if (field.default_value) notes.push_back("default " + *field.default_value);
    table.add({"--" + types::flag_name(name), std::string(to_string(field.type)), join(notes, ", "),
               field.description});
  }
  return facts.render(style) + (fields.empty() ? "" : "\n" + table.render(style));
}

std::string render_types(const TypeRegistryMap& registry, Style style) {
  Table table({"TYPE", "INHERITS", "ORIGIN", "DESCRIPTION"});
  for (const auto& [name, type] : registry) {
    table.add({name, type.inherits, type.built_in ? "built-in" : "user", type.description},
              type.user_addable ? Colour::kPlain : Colour::kDim);
  }
  return table.render(style);
}

void write_type(JsonWriter& json, const ResourceTypeDefinition& type,
                const TypeRegistryMap& registry) {
  json.begin_object().key("name").text(type.name).key("inherits").text_or_null(type.inherits);
  json.key("description").text(type.description).key("kind").text(type.kind);
  json.key("sandbox_strategy").text(to_string(type.sandbox_strategy));
  json.key("user_addable").boolean(type.user_addable).key("built_in").boolean(type.built_in);
  json.key("chain")
      .texts(chain_of(type, registry))
      .key("subtypes")
      .texts(find_subtypes(type.name, registry));
  json.key("fields").begin_object();
  for (const auto& [name, field] : resolve_fields(type.name, registry).value_or(type.fields)) {
    json.key(name)
        .begin_object()
        .key("type")
        .text(to_string(field.type))
        .key("required")
        .boolean(field.required);
    json.key("default").cell(field.default_value ? Value(*field.default_value) : Value());
    json.key("secret")
        .boolean(field.secret)
        .key("description")
        .text(field.description)
        .end_object();
  }
  json.end_object().end_object();
}

}  // namespace agents::output
