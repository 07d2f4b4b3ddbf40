#include "workspace/sandboxes/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agents/cloneable.hpp"
#include "base/advice.hpp"
#include "base/text.hpp"
#include "tree/escaping_links.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/effective_settings.hpp"
#include "workspace/past/when.hpp"
#include "workspace/pulled/adoption.hpp"
#include "workspace/pulled/members.hpp"
#include "workspace/registry.hpp"
#include "workspace/sandboxes/clone.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents {
namespace workspace {
namespace {

Result<SandboxInfo> info_of(UnitOfWork& unit, const ResourceRecord& sandbox) {
  const std::chrono::milliseconds created(TRY(base_of(unit, sandbox)).created_ms);
  return SandboxInfo{.name = sandbox.name,
                     .original = sandbox.sandbox_of,
                     .original_id = sandbox.original_id,
                     .checkpoint_id = sandbox.sandbox_base,
                     .address = address_of(unit, sandbox),
                     .created = std::chrono::system_clock::time_point(created)};
}

// "db" for "shop/db", then "db-2" and so on.
std::string unused_name(const UnitOfWork& unit, const ResourceRecord& original) {
  const std::string stem = sandbox_name(split(original.name, '/').back());
  std::string name = stem;
  for (int number = 2; resource_named(unit, name) != nullptr; ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

// Where the clone falls short of being a full and separate copy.
Result<std::vector<std::string>> shortcomings(const UnitOfWork& unit, const BoundResource& original,
                                              const catalog::Member& member, const Clone& clone,
                                              const Job& job) {
  std::vector<std::string> lines = member.manifest.not_covered;
  for (std::string& gap : lines) gap.insert(0, member.name + ": ");
  std::ranges::move(describe_spared(unit, member, job.scope, {}), std::back_inserter(lines));
  if (!original.record.excludes.empty()) {
    const char* fate = original.location.path.empty() ? "is never committed: " : "was not copied: ";
    lines.push_back("what is excluded " + (fate + join(original.record.excludes, ", ")));
  }
  std::ranges::move(tree::escaping_links_in(clone.resource.location.path),
                    std::back_inserter(lines));
  if (!TRY(is_same_state(original, member.manifest, clone.state, job))) {
    lines.push_back(fmt::format(
        "the copy is not exact, so a commit may be refused; see: agents resource diff {} SANDBOX",
        member.name));
  }
  return lines;
}

Result<BoundResource> bind_cloneable(UnitOfWork& unit, const ResourceRecord& record) {
  BoundResource original = TRY(unit.bind(record));
  TRY(original.require<Cloneable>("clone sandboxes"));
  if (unit.types().at(record.type).sandbox_strategy == SandboxStrategy::kNone) {
    return original.unsupported("sandboxes");
  }
  return original;
}

Result<catalog::Member> state_to_clone(UnitOfWork& unit, const BoundResource& original,
                                       std::string_view when, std::string& origin,
                                       std::vector<std::string>& warnings, const Context& context) {
  origin = "cloned from " + original.record.name;
  if (when.empty()) {
    if (!original.record.read_only) TRY(check_changeable(unit, original.record));
    catalog::Member now = TRY(capture_set(unit, {&original, 1}, {}, context)).members.front();
    TRY(unit.catalog().set_baseline(now.resource_id, now.manifest));
    return now;
  }
  store::Store& store = *TRY(unit.store(context));
  PastState past = TRY(find_past(unit, original.record.name, when));
  const bool fits = are_of_one_kind(past.member.handler, original.handler_type);
  if (past.is_pulled && fits) {
    const AdoptionTerms terms{
        .purpose = AdoptionTerms::Purpose::kWriting, .destination = &original, .fits = true};
    warnings = TRY(adopt(unit, past.member, terms, {store, past.member.scope, context}));
    past.member = member_of(original, past.member.scope, past.member.manifest);
  }
  origin += " as of checkpoint " + past.moment.checkpoint_id;
  const Condition condition = past.member.manifest.condition;
  if (condition == Condition::kPresent && past.member.handler == original.handler_type) {
    past.member.scope = merged(past.member.scope, scope_within(unit, original));
    return std::move(past.member);
  }
  return fail(
      ErrorCode::kNotFound,
      fmt::format("in checkpoint {} it is {}", past.moment.checkpoint_id,
                  condition == Condition::kPresent ? "of another type" : to_string(condition)),
      {}, see(Action::kLog, shell_word(original.record.name)));
}

// `name` is empty if it is to be made up, and `when` for the present.
Result<SandboxInfo> create(UnitOfWork& unit, const ResourceRecord& record, const std::string& name,
                           std::string_view when, const Context& context) {
  const BoundResource original = TRY(bind_cloneable(unit, record));
  TRY(unit.lock({&original.record}, context));
  std::string origin;
  std::vector<std::string> warnings;
  const catalog::Member member =
      TRY(state_to_clone(unit, original, when, origin, warnings, context));

  store::Store& store = *TRY(unit.store(context));
  const Job job{store, member.scope, context};
  SandboxInfo info;
  TRY(with_new_clone(unit, original, member.manifest, job, [&](Clone& clone) -> Result<void> {
    std::ranges::move(TRY(shortcomings(unit, original, member, clone, job)),
                      std::back_inserter(warnings));
    TRY(store.commit());
    return change_registry(unit, [&]() -> Result<void> {
      ResourceRecord& sandbox = clone.resource.record;
      if (!name.empty()) TRY(check_new_sandbox_name(unit, name));
      sandbox.name = name.empty() ? unused_name(unit, original.record) : name;
      TRY(set_base(unit, clone.resource, member.scope, clone.state, origin));
      info = TRY(info_of(unit, sandbox));
      info.warnings = std::move(warnings);
      return {};
    });
  }));
  return info;
}

}  // namespace

Result<const ResourceRecord*> lock_sandbox(UnitOfWork& unit, std::string_view name,
                                           const Context& context) {
  TRY(unit.require_full_access());
  Records records = {TRY(find_sandbox(unit, name))};
  const std::string id = records[0]->id;
  if (const auto* original = resource_with_id(unit, records[0]->original_id)) {
    records.push_back(original);
  }
  TRY(unit.lock(records, context));
  TRY(unit.reload());
  if (const ResourceRecord* sandbox = resource_with_id(unit, id)) return sandbox;
  return fail(ErrorCode::kNotFound, "the sandbox " + quote(name) + " has just been removed", {},
              on_command_line("see: agents sandbox list"));
}

Result<catalog::Checkpoint> base_of(const UnitOfWork& unit, const ResourceRecord& sandbox) {
  return find_checkpoint(unit, sandbox.sandbox_base);
}

Result<void> set_base(const UnitOfWork& unit, BoundResource& sandbox, const Scope& scope,
                      const Manifest& state, std::string message) {
  catalog::Checkpoint base{.message = std::move(message),
                           .members = {member_of(sandbox, scope, state)}};
  return unit.catalog().transaction([&]() -> Result<void> {
    TRY(unit.catalog().add_checkpoint(base));
    sandbox.record.sandbox_base = base.id;
    return unit.catalog().save_resource(sandbox.record);
  });
}

}  // namespace workspace

using workspace::ResourceRecord;
using workspace::UnitOfWork;

Result<SandboxInfo> Workspace::create_sandbox(std::string_view resource, std::string_view name,
                                              const Context& context) const {
  return create_sandbox_at(resource, {}, name, context);
}

Result<SandboxInfo> Workspace::create_sandbox_at(std::string_view resource, std::string_view when,
                                                 std::string_view name,
                                                 const Context& context) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<SandboxInfo> {
    TRY(unit.require_full_access());
    TRY(unit.home().require_writable());
    TRY(context.check());
    const ResourceRecord original = *TRY(workspace::find_resource(unit, resource));
    const std::string full_name = name.empty() ? "" : workspace::sandbox_name(name);
    if (!name.empty()) TRY(check_new_sandbox_name(unit, full_name));
    return retitled(workspace::create(unit, original, full_name, when, context),
                    "cannot make a sandbox of " + quote(original.name));
  });
}

Result<std::vector<SandboxInfo>> Workspace::list_sandboxes() const {
  return with_unit_of_work(*environment_, [](UnitOfWork& unit) -> Result<std::vector<SandboxInfo>> {
    std::vector<SandboxInfo> sandboxes;
    for (const ResourceRecord& record : unit.resources()) {
      if (!record.is_clone()) continue;
      auto info = workspace::info_of(unit, record);
      if (!info && info.error().code == ErrorCode::kNotFound) continue;  // Discarded just now.
      sandboxes.push_back(TRY(std::move(info)));
    }
    return sandboxes;
  });
}

Result<ChangeSet> Workspace::diff_sandbox(std::string_view name, const DiffLimits& limits,
                                          const Context& context) const {
  const std::string base = TRY(with_unit_of_work(*environment_, [&](UnitOfWork& unit) {
    return find_sandbox(unit, name).map(&ResourceRecord::sandbox_base);
  }));
  return diff(base, {}, {.limits = limits}, context);
}

Result<void> Workspace::discard_sandbox(std::string_view name, const Context& context) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<void> {
    const ResourceRecord& sandbox = *TRY(lock_sandbox(unit, name, context));
    return retitled(
        remove_sandbox(unit, sandbox, workspace::IfStuck::kKeep, context),
        "cannot discard " + quote(sandbox.name),
        on_command_line("to forget it now, and let gc drop it later: agents resource remove " +
                        sandbox.name));
  });
}

}  // namespace agents
