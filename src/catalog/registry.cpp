#include "base/codec.hpp"
#include "base/errors.hpp"
#include "catalog/catalog.hpp"

namespace agents::catalog {
namespace {

std::string encode_type(const ResourceTypeDefinition& type) {
  Encoder out;
  out.text(type.inherits).text(type.description).text(type.kind);
  out.choice(type.sandbox_strategy).flag(type.user_addable).number(type.fields.size());
  for (const auto& [name, field] : type.fields) {
    out.text(name).choice(field.type).flag(field.required).flag(field.secret);
    out.text(field.description).flag(field.default_value.has_value());
    if (field.default_value) out.text(*field.default_value);
  }
  return out.take();
}

Result<ResourceTypeDefinition> decode_type(std::string name, std::string_view bytes) {
  Decoder in(bytes);
  ResourceTypeDefinition type{.name = std::move(name)};
  type.inherits = in.text();
  type.description = in.text();
  type.kind = in.text();
  type.sandbox_strategy = in.choice(SandboxStrategy::kClone);
  type.user_addable = in.flag();
  for (std::size_t left = in.count(); left > 0; --left) {
    FieldDefinition& field = type.fields[std::string(in.text())];
    field.type = in.choice(FieldType::kConnectionString);
    field.required = in.flag();
    field.secret = in.flag();
    field.description = in.text();
    if (in.flag()) field.default_value = in.text();
  }
  TRY(in.finish("type"));
  return type;
}

void write_fields(const auto& record, Encoder& out) {
  out.number(record.fields.size());
  for (const auto& [name, value] : record.fields) {
    const auto secret = record.secret_files.find(name);
    out.text(name).choice(value.source).text(value.text);
    out.text(secret == record.secret_files.end() ? "" : secret->second);
  }
}

void read_fields(Decoder& in, auto& record) {
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string name(in.text());
    FieldValue& value = record.fields[name];
    value.source = in.choice(FieldValue::Source::kFile);
    value.text = in.text();
    if (const auto file = in.text(); !file.empty()) record.secret_files[name] = file;
  }
}

std::string encode_settings(const ResourceRecord& resource) {
  Encoder out;
  out.flag(resource.read_only).texts(resource.excludes);
  write_fields(resource, out);
  out.text(resource.original_id).text(resource.original_location).text(resource.location);
  out.text(resource.next_base).texts(resource.volatiles).texts(resource.hidden);
  const Guard& guard = resource.guard;
  out.text(resource.env_file).texts(guard.protect).choice(guard.response);
  out.flag(guard.max_rows_lost.has_value());
  if (guard.max_rows_lost) out.number(*guard.max_rows_lost);
  return out.take();
}

Result<void> decode_settings(std::string_view bytes, ResourceRecord& resource) {
  Decoder in(bytes);
  resource.read_only = in.flag();
  resource.excludes = in.texts();
  read_fields(in, resource);
  resource.original_id = in.text();
  resource.original_location = in.text();
  if (!in.at_end()) {  // Format 1 ends here.
    resource.location = in.text();
    resource.next_base = in.text();
    resource.volatiles = in.texts();
    resource.hidden = in.texts();
    resource.env_file = in.text();
    resource.guard.protect = in.texts();
    resource.guard.response = in.choice(Guard::Response::kRevert);
    if (in.flag()) resource.guard.max_rows_lost = in.number();
  }
  return in.finish("resource");
}

}  // namespace

Result<TypeRegistryMap> Catalog::user_types() const {
  TypeRegistryMap registry;
  auto row = TRY(database_.prepare("SELECT name, definition FROM types"));
  while (TRY(row.step())) registry[row.text(0)] = TRY(decode_type(row.text(0), row.view(1)));
  return registry;
}

Result<void> Catalog::add_type(const ResourceTypeDefinition& type) const {
  return change("INSERT INTO types VALUES (?, ?)",
                {type.name, sqlite_api::Blob{encode_type(type)}});
}

Result<void> Catalog::remove_type(std::string_view name) const {
  return change("DELETE FROM types WHERE name = ?", {name});
}

Result<std::vector<ResourceRecord>> Catalog::resources() const {
  std::vector<ResourceRecord> resources;
  auto row = TRY(database_.prepare(
      "SELECT id, name, type, settings, sandbox_of, sandbox_base FROM resources ORDER BY name"));
  while (TRY(row.step())) {
    ResourceRecord& resource = resources.emplace_back();
    resource.id = row.text(0);
    resource.name = row.text(1);
    resource.type = row.text(2);
    TRY(decode_settings(row.view(3), resource));
    resource.sandbox_of = row.text(4);
    resource.sandbox_base = row.text(5);
  }
  return resources;
}

Result<void> Catalog::save_resource(const ResourceRecord& resource) const {
  return change(
      "INSERT INTO resources VALUES (?, ?, ?, ?, ?, ?)"
      " ON CONFLICT (id) DO UPDATE SET name = excluded.name, settings = excluded.settings,"
      "  sandbox_base = excluded.sandbox_base",
      {resource.id, resource.name, resource.type, sqlite_api::Blob{encode_settings(resource)},
       resource.sandbox_of, resource.sandbox_base});
}

Result<void> Catalog::remove_resource(std::string_view id) const {
  return change("DELETE FROM resources WHERE id = ?", {id});
}

Result<std::vector<RemoteRecord>> Catalog::remotes() const {
  std::vector<RemoteRecord> remotes;
  if (unsealed_) return remotes;
  auto row = TRY(database_.prepare("SELECT name, settings FROM remotes ORDER BY name"));
  while (TRY(row.step())) {
    Decoder in(row.view(1));
    remotes.push_back({.name = row.text(0)});
    read_fields(in, remotes.back());
    TRY(in.finish("remote"));
  }
  return remotes;
}

Result<void> Catalog::save_remote(const RemoteRecord& remote) const {
  Encoder out;
  write_fields(remote, out);
  return change("INSERT OR REPLACE INTO remotes VALUES (?, ?)",
                {remote.name, sqlite_api::Blob{out.bytes()}});
}

Result<void> Catalog::remove_remote(std::string_view name) const {
  return change("DELETE FROM remotes WHERE name = ?", {name});
}

}  // namespace agents::catalog
