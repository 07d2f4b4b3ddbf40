// What registering a resource would do.

#include <utility>

#include "base/os/paths.hpp"
#include "types/fields.hpp"
#include "workspace/location.hpp"
#include "workspace/names.hpp"
#include "workspace/registry.hpp"
#include "workspace/secrets.hpp"
#include "workspace/variables.hpp"

namespace agents {
namespace workspace {
namespace {

// With its stored secrets in place of their masks.
Result<ResourceRecord> unmasked(const UnitOfWork& unit, ResourceRecord record) {
  for (const auto& [name, file] : std::exchange(record.secret_files, {})) {
    record.fields[name].text = TRY(read_secret(unit.home(), file));
  }
  return record;
}

// Most applications let the environment win over the file, and so may be using another database.
void find_overridden(UnitOfWork& unit, const BoundResource& resource, const FieldMap& fields,
                     ResourcePreview& preview) {
  const ResourceRecord& record = resource.record;
  const auto file = types::Dotenv::read(record.env_file).value_or(types::Dotenv());
  ResourceRecord other = record;
  std::vector<std::string> variables;
  for (const auto& [name, value] : record.fields) {
    if (value.source != FieldValue::Source::kEnvironment) continue;
    const auto inherited = environment_variable(value.text);
    if (!inherited || file.own(value.text).value_or(*inherited) == *inherited) continue;
    other.fields[name] = {as_field_value(record, name, fields.at(name), *inherited).value_or("")};
    variables.push_back(value.text);
  }
  if (variables.empty()) return;
  const auto bound = unit.bind_wherever(other);
  if (bound && bound->location.text == resource.location.text) return;
  preview.overridden = std::move(variables);
  preview.overridden_location = bound ? bound->location.text : "another kind of database";
}

void add_location(UnitOfWork& unit, const ResourceRecord& record, const ResourceRecord* old,
                  const FieldMap& fields, ResourcePreview& preview) {
  const auto bound = unit.bind_wherever(record);
  if (!bound) {
    preview.problem = redacted(bound.error(), unit.secrets_seen());
    return;
  }
  const std::string& place = preview.location.emplace(bound->location).text;
  if (old != nullptr && !old->location.empty() && old->location != place) {
    preview.moved_from = old->location;
    preview.changes = preview.redirects = true;
  }
  for (const ResourceRecord& other : unit.resources()) {
    if (&other != old && !other.is_clone() && !place.empty() && other.location == place) {
      preview.shared_with.push_back(other.name);
    }
  }
  find_overridden(unit, *bound, fields, preview);
}

Result<ResourcePreview> preview_of(UnitOfWork& unit, const ResourceRequest& request, bool locate) {
  TRY(unit.require_full_access());
  ResourceRecord record = TRY(unmasked(unit, TRY(requested_record(unit, request))));
  const FieldMap fields = TRY(resolve_fields(record.type, unit.types()));
  for (auto& [name, value] : TRY(types::normalize_values(request.fields, fields))) {
    record.fields[name] = std::move(value);
  }
  TRY(types::check_required(record.fields, fields));
  const ResourceRecord* old = resource_named(unit, record.name);
  ResourcePreview preview{.exists = old != nullptr};
  if (old != nullptr && old->id == record.id) {
    const auto registered = unmasked(unit, *old);
    preview.redirects =
        !registered || registered->fields != record.fields || old->env_file != record.env_file;
    preview.changes = preview.redirects || !has_same_rules(*old, record);
  }
  if (locate) add_location(unit, record, old, fields, preview);
  return preview;
}

}  // namespace
}  // namespace workspace

Result<ResourcePreview> Workspace::preview_resource(const ResourceRequest& request,
                                                    bool locate) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::preview_of(unit, request, locate);
  });
}

}  // namespace agents
