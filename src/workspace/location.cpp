#include "workspace/location.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "workspace/names.hpp"

namespace agents::workspace {
namespace {

bool is_reference(const FieldValues::value_type& field) {
  return field.second.source != FieldValue::Source::kLiteral;
}

// The clients of servers and containers read variables and files of their own.
bool can_move(const BoundResource& resource) {
  return !resource.location.text.empty() &&
         (resource.location.path.empty() ||
          std::ranges::any_of(resource.record.fields, is_reference));
}

// Nothing if the catalog does not have the resource.
Result<std::optional<ResourceRecord>> tied_record(const catalog::Catalog& catalog,
                                                  const BoundResource& resource) {
  std::vector<ResourceRecord> records = TRY(catalog.resources());
  const auto record = std::ranges::find(records, resource.record.id, &ResourceRecord::id);
  if (record == records.end()) return std::nullopt;
  if (record->location.empty()) {
    const auto latest = TRY(catalog.latest_checkpoint(record->id, false));
    const catalog::Member* member = latest ? latest->member(record->id) : nullptr;
    record->location = member != nullptr ? member->location : resource.location.text;
  }
  return std::move(*record);
}

Result<std::string> tie(const catalog::Catalog& catalog, const BoundResource& resource) {
  // On a full disk the resource can still be read, and is tied later.
  std::ignore = catalog.transaction([&]() -> Result<void> {
    const auto record = TRY(tied_record(catalog, resource));
    return record ? catalog.save_resource(*record) : Result<void>();
  });
  const auto record = TRY(tied_record(catalog, resource));
  return record ? record->location : resource.location.text;
}

std::string what_to_check(const ResourceRecord& record) {
  const auto field = record.fields.find("connection_string");
  const std::string file = record.env_file.empty() ? "" : quote(record.env_file);
  if (field == record.fields.end() || !is_reference(*field)) {
    return file.empty() ? "the environment" : file + " and the environment";
  }
  const FieldValue& value = field->second;
  if (value.source == FieldValue::Source::kFile) return quote(value.text);
  return "$" + value.text + (file.empty() ? "" : " in " + file);
}

}  // namespace

Result<void> check_unmoved(const UnitOfWork& unit, BoundResource& resource) {
  ResourceRecord& record = resource.record;
  if (!can_move(resource)) return {};
  if (record.location.empty()) record.location = TRY(tie(unit.catalog(), resource));
  if (record.location == resource.location.text) return {};
  const Advice otherwise =
      record.is_clone() ? "or make a new sandbox"
                        : on_command_line(fmt::format(
                              "or accept the new place with: agents resource add {} {} --update",
                              record.type, record.name));
  return fail(ErrorCode::kConflict,
              fmt::format("'{}' was at '{}' and now points to '{}'", record.name, record.location,
                          resource.location.text),
              {}, "check " + what_to_check(record) + otherwise);
}

bool has_same_rules(const Resource& one, const Resource& other) {
  return one.read_only == other.read_only && one.excludes == other.excludes &&
         one.volatiles == other.volatiles && one.hidden == other.hidden &&
         one.guard == other.guard && one.env_file == other.env_file;
}

Result<std::string> location_to_keep(UnitOfWork& unit, const ResourceRecord& record,
                                     bool anywhere) {
  const auto updated = unit.bind_wherever(record);
  if (!updated) return record.location;
  if (!can_move(*updated)) return std::string();
  const ResourceRecord* old = resource_with_id(unit, record.id);
  if (old == nullptr || anywhere ||
      (old->fields == record.fields && has_same_rules(*old, record))) {
    return updated->location.text;
  }
  const auto before = unit.bind_wherever(*old);
  const bool moves = !before || before->location.text != updated->location.text;
  return moves ? updated->location.text : record.location;
}

}  // namespace agents::workspace
