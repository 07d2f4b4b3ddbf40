#include "workspace/past/view.hpp"

#include "agents/viewable.hpp"
#include "base/text.hpp"
#include "workspace/names.hpp"
#include "workspace/past/spare_clone.hpp"
#include "workspace/past/when.hpp"
#include "workspace/pulled/view.hpp"

namespace agents::workspace {
namespace {

constexpr std::string_view kReadingThePast = "reading earlier states";

// The variable or the file that told where the data is may have gone with it. Only a database
// server is still needed, to run the SQL.
Result<BoundResource> bind_for_view(UnitOfWork& unit, const ResourceRecord& record,
                                    const catalog::Member& member) {
  Result<BoundResource> bound = unit.bind(record);
  if (bound) return bound;
  const bool is_local = member.location.starts_with('/');
  if (!is_local && TRY(unit.bind_detached(member)).as<Queryable>() != nullptr) return bound;
  const FieldMap fields = TRY(resolve_fields(record.type, unit.types()));
  ResourceRecord recorded = record;
  recorded.env_file.clear();
  for (const auto& [name, value] : record.fields) {
    if (value.source == FieldValue::Source::kLiteral) continue;
    recorded.fields.erase(name);
    const auto field = fields.find(name);
    if (is_local && field != fields.end() && field->second.type == FieldType::kPath) {
      recorded.fields[name] = {member.location};
    }
  }
  Result<BoundResource> again = unit.bind_wherever(recorded);
  if (again) return again;
  return bound;
}

}  // namespace

Result<Moment> find_moment(UnitOfWork& unit, std::string_view name, std::string_view when) {
  const Result<PastState> past = find_past(unit, name, when);
  if (past && past->is_pulled) return past->moment;
  if (!past && resource_named(unit, name) == nullptr) return Failure(past.error());
  const ResourceRecord& record = *TRY(find_resource(unit, name));
  if (past) return past->moment;
  if (const auto bound = unit.bind_wherever(record)) TRY(bound->require<Viewable>(kReadingThePast));
  return Failure(past.error());
}

Result<void> with_view(UnitOfWork& unit, std::string_view name, const Moment& moment,
                       const Context& context,
                       const std::function<Result<void>(const BoundResource&)>& use) {
  store::Store& store = *TRY(unit.store(context));
  const PastState past = TRY(find_past(
      unit, name, moment.checkpoint_id + (moment.member.empty() ? "" : ":" + moment.member)));
  if (past.is_pulled) return with_pulled_view(unit, name, past, context, use);
  const ResourceRecord& record = *TRY(find_resource(unit, name));
  const catalog::Member& member = past.member;
  const BoundResource present = TRY(bind_for_view(unit, record, member));
  if (present.handler_type != member.handler) {
    return fail(ErrorCode::kConflict, "that name belonged to a " + quote(member.type) + " then", {},
                on_command_line("to get that one's data, use: agents export"));
  }
  SpareCloneLease lease(unit, present, context);
  const SpareCloneSource spare = [&] { return lease.get(); };
  const Job job{store, member.scope, context};
  auto view =
      TRY(TRY(present.require<Viewable>(kReadingThePast))->view(member.manifest, spare, job));
  return use({record, present.handler_type, std::move(view), present.location});
}

}  // namespace agents::workspace
