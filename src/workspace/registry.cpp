#include "workspace/registry.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "types/fields.hpp"
#include "types/names.hpp"
#include "workspace/effective_settings.hpp"
#include "workspace/location.hpp"
#include "workspace/names.hpp"
#include "workspace/sandboxes/clone.hpp"

namespace agents {
namespace workspace {

Result<void> change_registry(Session& session, const std::function<Result<void>()>& change) {
  TRY(session.require_full_access());
  return session.catalog().transaction([&] { return session.reload().and_then(change); });
}

Result<void> remove_unused_secrets(const Session& session) {
  // In a transaction, because a secret's file is written before its resource is committed.
  return session.catalog().transaction([&]() -> Result<void> {
    if (!session.catalog().check_resources()) return {};  // One that uses a secret may be hidden.
    std::set<std::string> used;
    for (const ResourceRecord& record : TRY(session.catalog().resources())) {
      for (const auto& [field, file] : record.secret_files) used.insert(file);
    }
    const File folder = TRY(open_folder(session.home().secrets()));
    for (const std::string& file : TRY(folder.list())) {
      if (file.ends_with(".secret") && !used.contains(file)) TRY(remove_recursively(folder, file));
    }
    return {};
  });
}

}  // namespace workspace

namespace {

using workspace::ResourceRecord;
using workspace::Session;

// The record to fill in: the existing one for an update, else a new one.
Result<ResourceRecord> starting_point(const Session& session, const ResourceRequest& request) {
  const ResourceTypeDefinition type = TRY(find_type(request.type, session.types()));
  if (!type.user_addable) {
    return fail(ErrorCode::kInvalidArgument, quote(type.name) + " only groups other types", {},
                "use one of: " + join(find_subtypes(type.name, session.types()), ", "));
  }
  const std::string name = workspace::full_name(request.name);
  TRY(workspace::check_new_name(name));
  const ResourceRecord* existing = workspace::resource_named(session, name);
  if (existing == nullptr) {
    return ResourceRecord{{.id = random_hex(16), .name = name, .type = type.name}};
  }
  if (!request.update) {
    return fail(ErrorCode::kAlreadyExists, "the resource " + quote(name) + " already exists", {},
                "to change it, add --update");
  }
  if (existing->type == type.name) return *existing;
  return fail(ErrorCode::kConflict, fmt::format("'{}' has the type '{}'", name, existing->type),
              "an update cannot change the type",
              "remove it first: agents resource remove " + name);
}

Result<void> set_fields(const Session& session, const FieldValues& given, ResourceRecord& record) {
  const FieldMap fields = TRY(resolve_fields(record.type, session.types()));
  for (auto& [name, value] : TRY(types::normalize_values(given, fields))) {
    record.secret_files.erase(name);
    if (fields.at(name).secret && value.source == FieldValue::Source::kLiteral) {
      const std::string& file = record.secret_files[name] = random_hex(16) + ".secret";
      TRY(write_private_file(session.home().secrets() / file, value.text));
      value.text = types::mask_value(fields.at(name), value.text);
    }
    record.fields[name] = std::move(value);
  }
  return types::check_required(record.fields, fields);
}

Result<void> validate(Session& session, const ResourceRecord& record, bool allow_missing) {
  const auto bound = session.bind_wherever(record);
  // Another program may have the handler, and a secret's variable may be set only later.
  if (!bound && (bound.error().code == ErrorCode::kUnsupported ||
                 bound.error().code == ErrorCode::kNotFound)) {
    return {};
  }
  if (!bound) return Failure(bound.error());
  if (session.home().owns(bound->location.path)) {
    return fail(ErrorCode::kInvalidArgument, "the state folder cannot be a resource", {},
                "choose a path outside " + quote(session.home().root().native()));
  }
  auto valid = bound->handler->validate();
  if (valid || valid.error().code != ErrorCode::kNotFound) return valid;
  if (allow_missing) return {};
  valid.error().hint = "check the path, or add --allow-missing and let the first write create it";
  return valid;
}

Result<void> check_removable(const Session& session, const ResourceTypeDefinition& type) {
  const std::string headline = "cannot remove the type " + quote(type.name);
  if (const auto children = find_subtypes(type.name, session.types()); !children.empty()) {
    return fail(ErrorCode::ResourceTypeParentRemovalError, headline,
                "these inherit from it: " + join(children, ", "),
                type.built_in ? "built-in types stay" : "remove those first");
  }
  if (type.built_in) return fail(ErrorCode::kInvalidArgument, headline, "it is built in");
  const auto user = std::ranges::find(session.registered(), type.name, &ResourceRecord::type);
  if (user == session.registered().end()) return {};
  return fail(ErrorCode::kConflict, headline, "the resource " + quote(user->name) + " has it",
              "remove that first: agents resource remove " + user->name);
}

}  // namespace

Result<TypeRegistryMap> Workspace::types() const {
  return with_session(*environment_,
                      [](Session& session) -> Result<TypeRegistryMap> { return session.types(); });
}

Result<void> Workspace::add_type(const ResourceTypeDefinition& type) const {
  return with_session(*environment_, [&](Session& session) {
    return change_registry(session, [&]() -> Result<void> {
      ResourceTypeDefinition added = type;
      added.inherits = types::canonical_name(type.inherits);
      TRY(types::check_new_type(added, session.types()));
      return session.catalog().add_type(added);
    });
  });
}

Result<void> Workspace::remove_type(std::string_view name) const {
  return with_session(*environment_, [&](Session& session) {
    return change_registry(session, [&]() -> Result<void> {
      const ResourceTypeDefinition type = TRY(find_type(name, session.types()));
      TRY(check_removable(session, type));
      return session.catalog().remove_type(type.name);
    });
  });
}

Result<Resource> Workspace::add_resource(const ResourceRequest& request) const {
  return with_session(*environment_, [&](Session& session) -> Result<Resource> {
    ResourceRecord record;
    const auto saved = change_registry(session, [&]() -> Result<void> {
      record = TRY(starting_point(session, request));
      TRY(set_fields(session, request.fields, record));
      record.read_only = request.read_only.value_or(record.read_only);
      record.excludes = request.excludes.value_or(record.excludes);
      // A flag can be changed while the data is gone.
      TRY(validate(session, record,
                   request.allow_missing || (request.update && request.fields.empty())));
      record.location = TRY(location_to_keep(session, record));
      return session.catalog().save_resource(record);
    });
    const auto tidied = remove_unused_secrets(session);
    TRY(saved);
    TRY(tidied);
    return shown(session, record);
  });
}

Result<std::vector<Resource>> Workspace::list_resources(std::string_view type) const {
  return with_session(*environment_, [&](Session& session) -> Result<std::vector<Resource>> {
    const std::string ancestor =
        type.empty() ? "resource" : TRY(find_type(type, session.types())).name;
    std::vector<Resource> resources;
    for (const ResourceRecord& record : session.resources()) {
      if (is_subtype_of(record.type, ancestor, session.types())) {
        resources.push_back(shown(session, record));
      }
    }
    return resources;
  });
}

Result<Resource> Workspace::find_resource(std::string_view name) const {
  return with_session(*environment_, [&](Session& session) -> Result<Resource> {
    const ResourceRecord& record = *TRY(workspace::find_resource(session, name));
    Resource resource = shown(session, record);
    resource.address = address_of(session, record);
    return resource;
  });
}

Result<void> Workspace::remove_resource(std::string_view name) const {
  return with_session(*environment_, [&](Session& session) -> Result<void> {
    TRY(session.require_full_access());
    const ResourceRecord record = *TRY(workspace::find_resource(session, name));
    TRY(session.lock({&record}, {}));
    if (record.is_clone())
      return remove_sandbox(session, record, workspace::IfStuck::kLeaveToGc, {});
    TRY(session.catalog().remove_resource(record.id));
    return remove_unused_secrets(session);
  });
}

Result<ResourceHandle> Workspace::resource(std::string_view name) const {
  return with_session(*environment_, [&](Session& session) -> Result<ResourceHandle> {
    return ResourceHandle(environment_, TRY(workspace::find_resource(session, name))->name);
  });
}

}  // namespace agents
