#include "workspace/pulled/view.hpp"

#include <fmt/core.h>

#include "agents/viewable.hpp"
#include "base/advice.hpp"
#include "base/text.hpp"
#include "engines/engine.hpp"
#include "handlers/database/definitions_view.hpp"
#include "store/scratch_store.hpp"
#include "tree/entry_codec.hpp"
#include "workspace/names.hpp"
#include "workspace/past/spare_clone.hpp"
#include "workspace/pulled/adoption.hpp"

namespace agents::workspace {
namespace {

// A resource that nothing registers. Of the member's location it has only the last name, by which
// SQL and paths may call it.
Result<BoundResource> bind_stand_in(UnitOfWork& unit, const catalog::Member& member) {
  if (contains(member.handler, '.')) return unit.bind_detached(member);  // Its view needs no place.
  const std::string name = fs::path(member.location).filename();
  const fs::path path =
      unit.home().scratch() / "pulled" / (tree::is_plain_name(name) ? name : "data");
  return unit.bind_wherever(
      {{.name = member.name, .type = member.handler, .fields = {{"path", {path}}}}});
}

// Nothing unless `name` is a resource of the member's engine.
Result<std::optional<BoundResource>> bind_server(UnitOfWork& unit, std::string_view name,
                                                 const catalog::Member& member) {
  const ResourceRecord* record = resource_named(unit, name);
  if (record == nullptr || !unit.is_kind_of(*record, member.handler)) return std::nullopt;
  return TRY(unit.bind(*record));
}

}  // namespace

Result<void> with_pulled_view(UnitOfWork& unit, std::string_view name, PastState past,
                              const Context& context,
                              const std::function<Result<void>(const BoundResource&)>& use) {
  catalog::Member& member = past.member;
  store::ScratchStore scratch(unit.home().scratch(), TRY(unit.store(context)));
  const Job job{scratch, member.scope, context};
  const engines::Engine* engine = engines::find_engine(member.handler);
  const bool needs_server = engine != nullptr && engine->file_format() == nullptr;
  std::optional<BoundResource> server;
  if (needs_server) server = TRY(bind_server(unit, name, member));
  if (needs_server && !server) {
    TRY(adopt(unit, member, {.purpose = AdoptionTerms::Purpose::kDefinitions}, job));
    const Advice advice = on_command_line(
        fmt::format("name a {} resource of yours, whose data stays as it is: agents resource query "
                    "RESOURCE SQL --at {}",
                    member.handler, shell_word(past.moment.checkpoint_id + ":" + member.name)));
    auto view = TRY(handlers::view_definitions(member.manifest, advice, job));
    return use({{{.name = member.name, .type = member.handler}}, member.handler, std::move(view)});
  }
  TRY(adopt(unit, member, {.destination = server ? &*server : nullptr}, job));
  if (!server) server = TRY(bind_stand_in(unit, member));
  const BoundResource& host = *server;
  SpareCloneLease lease(unit, host, context);
  const SpareCloneSource spare = [&] { return lease.get(); };
  auto view =
      TRY(TRY(host.require<Viewable>("reading earlier states"))->view(member.manifest, spare, job));
  return use({host.record, host.handler_type, std::move(view), host.location});
}

}  // namespace agents::workspace
