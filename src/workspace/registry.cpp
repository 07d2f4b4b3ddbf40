#include "workspace/registry.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/built_in.hpp"
#include "types/fields.hpp"
#include "workspace/effective_settings.hpp"
#include "workspace/location.hpp"
#include "workspace/names.hpp"
#include "workspace/sandboxes/clone.hpp"
#include "workspace/secrets.hpp"

namespace agents {
namespace workspace {
namespace {

// The record to fill in: the existing one for an update, else a new one.
Result<ResourceRecord> starting_point(const UnitOfWork& unit, const ResourceRequest& request) {
  const ResourceTypeDefinition type = TRY(find_type(request.type, unit.types()));
  if (!type.user_addable) {
    return fail(ErrorCode::kInvalidArgument, quote(type.name) + " only groups other types", {},
                "use one of: " + join(find_subtypes(type.name, unit.types()), ", "));
  }
  const std::string name = full_name(request.name);
  TRY(check_new_name(name));
  const ResourceRecord* existing = resource_named(unit, name);
  if (existing == nullptr || request.replace) {
    const bool stays = existing != nullptr && existing->type == type.name;
    return ResourceRecord{
        {.id = stays ? existing->id : random_hex(16), .name = name, .type = type.name}};
  }
  if (!request.update) {
    return fail(ErrorCode::kAlreadyExists, "the resource " + quote(name) + " already exists", {},
                on_command_line("to change it, add --update"));
  }
  if (existing->type == type.name) return *existing;
  return fail(ErrorCode::kConflict, fmt::format("'{}' has the type '{}'", name, existing->type),
              "an update cannot change the type",
              on_command_line("remove it first: agents resource remove " + name));
}

}  // namespace

Result<ResourceRecord> requested_record(const UnitOfWork& unit, const ResourceRequest& request) {
  ResourceRecord record = TRY(starting_point(unit, request));
  record.read_only = request.read_only.value_or(record.read_only);
  record.excludes = request.excludes.value_or(record.excludes);
  record.volatiles = request.volatiles.value_or(record.volatiles);
  record.hidden = request.hidden.value_or(record.hidden);
  record.guard = request.guard.value_or(record.guard);
  record.env_file = request.env_file.value_or(record.env_file);
  if (!record.env_file.empty()) record.env_file = TRY(absolute_path(record.env_file));
  return record;
}

Result<void> change_registry(UnitOfWork& unit, const std::function<Result<void>()>& change) {
  TRY(unit.require_full_access());
  TRY(unit.home().require_writable());
  return unit.catalog().transaction([&] { return unit.reload().and_then(change); });
}

}  // namespace workspace

namespace {

using workspace::ResourceRecord;
using workspace::UnitOfWork;

Result<void> set_fields(const UnitOfWork& unit, const FieldValues& given, ResourceRecord& record) {
  const FieldMap fields = TRY(resolve_fields(record.type, unit.types()));
  for (auto& [name, value] : TRY(types::normalize_values(given, fields))) {
    record.secret_files.erase(name);
    if (fields.at(name).secret && value.source == FieldValue::Source::kLiteral) {
      record.secret_files[name] = TRY(workspace::store_secret(unit.home(), value.text));
      value.text = types::mask_value(fields.at(name), value.text);
    }
    record.fields[name] = std::move(value);
  }
  return types::check_required(record.fields, fields);
}

Result<void> validate(UnitOfWork& unit, const ResourceRecord& record, bool allow_missing) {
  const auto bound = unit.bind_wherever(record);
  // Another program may have the handler, and a secret's variable may be set only later.
  if (!bound && (bound.error().code == ErrorCode::kUnsupported ||
                 bound.error().code == ErrorCode::kNotFound)) {
    return {};
  }
  if (!bound) return Failure(bound.error());
  if (unit.home().owns(bound->location.path)) {
    return fail(ErrorCode::kInvalidArgument, "the state folder cannot be a resource", {},
                "choose a path outside " + quote(unit.home().root().native()));
  }
  auto valid = bound->handler->validate();
  if (valid || valid.error().code != ErrorCode::kNotFound) return valid;
  if (allow_missing) return {};
  advise(
      valid.error(),
      on_command_line("check the path, or add --allow-missing and let the first write create it"));
  return valid;
}

Result<void> check_removable(const UnitOfWork& unit, const ResourceTypeDefinition& type) {
  const std::string headline = "cannot remove the type " + quote(type.name);
  if (const auto children = find_subtypes(type.name, unit.types()); !children.empty()) {
    return fail(ErrorCode::ResourceTypeParentRemovalError, headline,
                "these inherit from it: " + join(children, ", "),
                type.built_in ? "built-in types stay" : "remove those first");
  }
  if (type.built_in) return fail(ErrorCode::kInvalidArgument, headline, "it is built in");
  const auto user = std::ranges::find(unit.registered(), type.name, &ResourceRecord::type);
  if (user == unit.registered().end()) return {};
  return fail(ErrorCode::kConflict, headline, "the resource " + quote(user->name) + " has it",
              on_command_line("remove that first: agents resource remove " + user->name));
}

}  // namespace

Result<TypeRegistryMap> Workspace::types() const {
  return with_unit_of_work(
      *environment_, [](UnitOfWork& unit) -> Result<TypeRegistryMap> { return unit.types(); });
}

Result<void> Workspace::add_type(const ResourceTypeDefinition& type) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) {
    return change_registry(unit, [&]() -> Result<void> {
      ResourceTypeDefinition added = type;
      added.inherits = handlers::canonical_name(type.inherits);
      TRY(types::check_new_type(added, unit.types()));
      return unit.catalog().add_type(added);
    });
  });
}

Result<void> Workspace::remove_type(std::string_view name) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) {
    return change_registry(unit, [&]() -> Result<void> {
      const ResourceTypeDefinition type = TRY(find_type(name, unit.types()));
      TRY(check_removable(unit, type));
      return unit.catalog().remove_type(type.name);
    });
  });
}

Result<Resource> Workspace::add_resource(const ResourceRequest& request) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<Resource> {
    ResourceRecord record;
    const auto saved = change_registry(unit, [&]() -> Result<void> {
      record = TRY(requested_record(unit, request));
      if (const auto* old = resource_named(unit, record.name);
          old != nullptr && old->id != record.id) {
        TRY(unit.catalog().remove_resource(old->id));
      }
      TRY(set_fields(unit, request.fields, record));
      // A flag can be changed while the data is gone.
      TRY(validate(unit, record,
                   request.allow_missing || (request.update && request.fields.empty())));
      record.location = TRY(location_to_keep(unit, record, request.replace));
      return unit.catalog().save_resource(record);
    });
    const auto tidied = remove_unused_secrets(unit);
    TRY(saved);
    TRY(tidied);
    return shown(unit, record);
  });
}

Result<std::vector<Resource>> Workspace::list_resources(std::string_view type) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<std::vector<Resource>> {
    const std::string ancestor =
        type.empty() ? "resource" : TRY(find_type(type, unit.types())).name;
    std::vector<Resource> resources;
    for (const ResourceRecord& record : unit.resources()) {
      if (is_subtype_of(record.type, ancestor, unit.types())) {
        resources.push_back(shown(unit, record));
      }
    }
    return resources;
  });
}

Result<Resource> Workspace::find_resource(std::string_view name) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<Resource> {
    const ResourceRecord& record = *TRY(workspace::find_resource(unit, name));
    Resource resource = shown(unit, record);
    resource.address = address_of(unit, record);
    return resource;
  });
}

Result<void> Workspace::remove_resource(std::string_view name) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<void> {
    TRY(unit.require_full_access());
    const ResourceRecord record = *TRY(workspace::find_resource(unit, name));
    TRY(unit.lock({&record}, {}));
    if (record.is_clone()) return remove_sandbox(unit, record, workspace::IfStuck::kLeaveToGc, {});
    TRY(unit.catalog().remove_resource(record.id));
    TRY(remove_abandoned_clones(unit, record.id, {}));
    return remove_unused_secrets(unit);
  });
}

Result<ResourceHandle> Workspace::resource(std::string_view name) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<ResourceHandle> {
    return ResourceHandle(environment_, TRY(workspace::find_resource(unit, name))->name);
  });
}

}  // namespace agents
