#include "workspace/doctor.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/findings.hpp"
#include "base/os/obstacles.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/size_limit.hpp"
#include "workspace/names.hpp"

namespace agents {
namespace workspace {
namespace {

// Even a checkpoint that stores nothing new writes to the index and the catalog.
constexpr std::uint64_t kLeastRoom = std::uint64_t{256} << 10U;

std::optional<Finding> lack_of_room(UnitOfWork& unit, const BoundResource& resource,
                                    const Context& context) {
  const fs::path& home = unit.home().root();
  const std::optional<std::uint64_t> room = free_space(home);
  const std::uint64_t size = uncaptured_size(unit, resource, context).value_or(0);
  if (!room || *room >= std::max(size, kLeastRoom)) return std::nullopt;
  const bool is_full = *room < kLeastRoom;  // Otherwise compression may do.
  return Finding{
      .object = home,
      .problem = is_full ? "the disk of the state folder " + quote(home.native()) + " is full"
                         : fmt::format("the next checkpoint may not fit: it has {} to compress and "
                                       "store, and the state folder has room for {}",
                                       human_size(size), human_size(*room)),
      .fix = "free some disk space, as with agents gc, or set AGENTS_HOME to a folder with more",
      .fatal = is_full};
}

Result<std::vector<Finding>> examine_resource(UnitOfWork& unit, const ResourceRecord& record,
                                              const Context& context) {
  if (record.read_only) {
    return fail(ErrorCode::kReadOnly, "it is read-only, so checkpoints and rollbacks skip it", {},
                on_command_line(fmt::format("agents resource add {} {} --update --writable",
                                            record.type, record.name)));
  }
  const BoundResource resource = TRY(unit.bind(record));
  if (resource.as<Checkpointable>() == nullptr) {
    return fail(ErrorCode::kUnsupported, "the type " + quote(record.type) +
                                             " has no checkpoints, so no change can be taken back");
  }
  if (unit.home().is_read_only() && unit.home().owns(resource.location.path)) {
    return std::vector<Finding>{
        {.problem = "it lies in the state folder, which is read-only here",
         .fix = "examine and change it outside the coding agent's sandbox"}};
  }
  context.begin("Examining " + record.name, 0);
  if (resource.as<Diagnosable>() == nullptr) TRY(resource.handler->test(context));
  std::vector<Finding> findings =
      TRY(findings_of(unit, resource, scope_within(unit, resource), context));
  if (auto lack = lack_of_room(unit, resource, context)) findings.push_back(std::move(*lack));
  return findings;
}

Result<Diagnosis> diagnosis_of(UnitOfWork& unit, const ResourceRecord& record,
                               const Context& context) {
  auto found = without_exceptions([&] { return examine_resource(unit, record, context); });
  TRY(context.check());
  if (!found) found = std::vector{as_finding(redacted(found.error(), unit.secrets_seen()))};
  std::ranges::stable_partition(*found, &Finding::fatal);
  const bool restorable = found->empty() || !found->front().fatal;
  return Diagnosis{record.name, restorable, std::move(*found)};
}

}  // namespace

Result<std::vector<Finding>> findings_of(const UnitOfWork& unit, const BoundResource& resource,
                                         const Scope& scope, const Context& context) {
  auto* diagnosable = resource.as<Diagnosable>();
  if (diagnosable == nullptr) return {};
  std::vector<Finding> findings =
      TRY(without_exceptions([&] { return diagnosable->diagnose(scope, context); }));
  for (Finding& finding : findings) {
    Error safe = redacted({.message = finding.problem, .hint = finding.fix}, unit.secrets_seen());
    finding.problem = std::move(safe.message);
    finding.fix = std::move(safe.hint);
  }
  return findings;
}

}  // namespace workspace

Result<std::vector<Diagnosis>> Workspace::doctor(std::string_view selector,
                                                 const Context& context) const {
  using Diagnoses = std::vector<Diagnosis>;
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<Diagnoses> {
    workspace::Records records;
    for (const workspace::ResourceRecord& record : unit.resources()) records.push_back(&record);
    if (!selector.empty()) records = TRY(workspace::select(unit, {std::string(selector)}));
    Diagnoses diagnoses;
    for (const workspace::ResourceRecord* record : records) {
      diagnoses.push_back(TRY(workspace::diagnosis_of(unit, *record, context)));
    }
    return diagnoses;
  });
}

}  // namespace agents
