#include "workspace/attention.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "workspace/calls/call.hpp"
#include "workspace/retention/last_upkeep.hpp"

namespace agents::workspace {
namespace {

// The resource's steps without an end, newest first, back to its last restore.
Result<std::vector<catalog::Step>> unended_steps_of(const UnitOfWork& unit, const std::string& id) {
  std::vector<catalog::Step> unended;
  for (catalog::Step& step : TRY(unit.catalog().steps_since(id, 0))) {
    if (!step.target.empty()) break;
    if (step.state == catalog::Step::State::kStarted) unended.push_back(std::move(step));
  }
  return unended;
}

Finding about_unended(const catalog::Step& step, const catalog::Operation& operation,
                      const std::string& resource) {
  return {.object = operation.id,
          .problem = fmt::format("the end of step {} ({}) was never recorded: it is still running, "
                                 "or was interrupted",
                                 operation.id, step.kind),
          .fix = fmt::format("see what has changed since with `agents diff {0}`; then go back with "
                             "`agents rollback {0}`, or accept it with `agents checkpoint {1}`",
                             step.before, resource.substr(0, resource.find('/')))};
}

std::vector<Finding> failure_of(const std::optional<LastUpkeep>& last, const std::string& object,
                                const std::string& work, const std::string& command) {
  if (!last || last->failure.problem.empty()) return {};
  const std::string& fix = last->failure.fix;
  return {{.object = object,
           .problem = fmt::format("{} has failed: {}", work, last->failure.problem),
           .fix = fix + (fix.empty() ? "" : "; then ") + "try it again: " + command}};
}

}  // namespace

Finding as_attention(const UnfinishedRollback& rollback) {
  const std::string resources = join(rollback.resources, ", ");
  return {.object = resources,
          .problem = "a rollback of " + resources + " is unfinished",
          .fix = fmt::format("finish it with `{}`, or go back with `agents rollback {}`",
                             rollback.finish_command, rollback.replaced_checkpoint_id),
          .fatal = true};
}

Result<std::vector<Finding>> unended_steps(const UnitOfWork& unit, const Records& records) {
  const catalog::Catalog& catalog = unit.catalog();
  std::vector<Finding> findings;
  std::set<std::int64_t> seen;
  for (const ResourceRecord* record : records) {
    const auto accepted = TRY(catalog.latest_checkpoint(record->id, true));
    for (const catalog::Step& step : TRY(unended_steps_of(unit, record->id))) {
      const std::optional<catalog::Operation> operation = TRY(catalog.operation(step.operation));
      if (!operation || (accepted && accepted->created_ms > operation->created_ms)) continue;
      if (TRY(is_running(unit, step.operation))) continue;
      if (seen.insert(step.operation).second) {
        findings.push_back(about_unended(step, *operation, record->name));
      }
    }
  }
  return findings;
}

std::vector<Finding> trouble_with_disk(const catalog::Home& home, const ProjectStatus& status) {
  const ProjectRecord& project = status.project;
  std::vector<Finding> findings = failure_of(LastUpkeep::load(home, project.name), project.name,
                                             "thinning " + project.name, "agents gc --project");
  if (status.kept_bytes <= project.max_size) return findings;
  findings.push_back(
      {.object = project.name,
       .problem =
           fmt::format("the checkpoints of {} that must stay take {}, and its limit is {}",
                       project.name, human_size(status.kept_bytes), human_size(project.max_size)),
       .fix =
           "they are the manual ones and the last day's steps: `agents forget` some of those in "
           "`agents log`, or raise `keep` or add excludes in agents.yaml and run `agents init`"});
  return findings;
}

std::vector<Finding> trouble_with_packs(const catalog::Home& home,
                                        const store::Footprint& footprint) {
  if (footprint.small_packs < store::kSmallPacksToMerge) return {};
  return failure_of(LastUpkeep::load(home, LastUpkeep::kOfTheStore), {},
                    "merging the store's small files", "agents gc");
}

}  // namespace agents::workspace
