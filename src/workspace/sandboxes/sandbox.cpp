#include "workspace/sandboxes/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "agents/cloneable.hpp"
#include "base/text.hpp"
#include "tree/escaping_links.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/effective_settings.hpp"
#include "workspace/registry.hpp"
#include "workspace/sandboxes/clone.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents {
namespace workspace {
namespace {

Result<SandboxInfo> info_of(Session& session, const ResourceRecord& sandbox) {
  const std::chrono::milliseconds created(TRY(base_of(session, sandbox)).created_ms);
  return SandboxInfo{.name = sandbox.name,
                     .original = sandbox.sandbox_of,
                     .original_id = sandbox.original_id,
                     .checkpoint_id = sandbox.sandbox_base,
                     .address = address_of(session, sandbox),
                     .created = std::chrono::system_clock::time_point(created)};
}

// "db" for "shop/db", then "db-2" and so on.
std::string unused_name(const Session& session, const ResourceRecord& original) {
  const std::string stem = sandbox_name(split(original.name, '/').back());
  std::string name = stem;
  for (int number = 2; resource_named(session, name) != nullptr; ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

// Where the clone falls short of being a full and separate copy.
Result<std::vector<std::string>> shortcomings(const Session& session, const Bound& original,
                                              const catalog::Checkpoint& source, const Clone& clone,
                                              const Job& job) {
  const catalog::Member& member = source.members.front();
  std::vector<std::string> lines = warnings_of(source);
  std::ranges::move(describe_spared(session, member, job.scope, {}), std::back_inserter(lines));
  if (!original.record.excludes.empty()) {
    const char* fate = original.location.path.empty() ? "is never committed: " : "was not copied: ";
    lines.push_back("what is excluded " + (fate + join(original.record.excludes, ", ")));
  }
  std::ranges::move(tree::ways_out_of(clone.resource.location.path), std::back_inserter(lines));
  if (!TRY(is_same_state(original, member.manifest, clone.state, job))) {
    lines.push_back(fmt::format(
        "the copy is not exact, so a commit may be refused; see: agents resource diff {} SANDBOX",
        member.name));
  }
  return lines;
}

Result<Bound> bind_cloneable(Session& session, const ResourceRecord& record) {
  Bound original = TRY(session.bind(record));
  TRY(original.require<Cloneable>("clone sandboxes"));
  if (session.types().at(record.type).sandbox_strategy == SandboxStrategy::kNone) {
    return original.unsupported("sandboxes");
  }
  return original;
}

// `name` is empty if it is to be made up.
Result<SandboxInfo> create(Session& session, const ResourceRecord& record, const std::string& name,
                           const Context& context) {
  const Bound original = TRY(bind_cloneable(session, record));
  TRY(session.lock({&original.record}, context));
  if (!record.read_only) TRY(check_changeable(session, record));
  const catalog::Checkpoint source = TRY(capture_set(session, {&original, 1}, {}, context));
  const catalog::Member& member = source.members.front();
  TRY(session.catalog().set_baseline(member.resource_id, member.manifest));

  store::Store& store = *TRY(session.store(context));
  const Job job{store, member.scope, context};
  SandboxInfo info;
  TRY(with_new_clone(session, original, member.manifest, job, [&](Clone& clone) -> Result<void> {
    std::vector<std::string> warnings = TRY(shortcomings(session, original, source, clone, job));
    TRY(store.commit());
    return change_registry(session, [&]() -> Result<void> {
      ResourceRecord& sandbox = clone.resource.record;
      if (!name.empty()) TRY(check_new_sandbox_name(session, name));
      sandbox.name = name.empty() ? unused_name(session, original.record) : name;
      TRY(set_base(session, clone.resource, member.scope, clone.state,
                   "cloned from " + member.name));
      info = TRY(info_of(session, sandbox));
      info.warnings = std::move(warnings);
      return {};
    });
  }));
  return info;
}

}  // namespace

Result<const ResourceRecord*> lock_sandbox(Session& session, std::string_view name,
                                           const Context& context) {
  TRY(session.require_full_access());
  Records records = {TRY(find_sandbox(session, name))};
  const std::string id = records[0]->id;
  if (const auto* original = resource_with_id(session, records[0]->original_id)) {
    records.push_back(original);
  }
  TRY(session.lock(records, context));
  TRY(session.reload());
  if (const ResourceRecord* sandbox = resource_with_id(session, id)) return sandbox;
  return fail(ErrorCode::kNotFound, "the sandbox " + quote(name) + " has just been removed", {},
              "see: agents sandbox list");
}

Result<catalog::Checkpoint> base_of(const Session& session, const ResourceRecord& sandbox) {
  return find_checkpoint(session, sandbox.sandbox_base);
}

Result<void> set_base(const Session& session, Bound& sandbox, const Scope& scope,
                      const Manifest& state, std::string message) {
  catalog::Checkpoint base{.message = std::move(message),
                           .members = {member_of(sandbox, scope, state)}};
  return session.catalog().transaction([&]() -> Result<void> {
    TRY(session.catalog().add_checkpoint(base));
    sandbox.record.sandbox_base = base.id;
    return session.catalog().save_resource(sandbox.record);
  });
}

}  // namespace workspace

using workspace::ResourceRecord;
using workspace::Session;

Result<SandboxInfo> Workspace::create_sandbox(std::string_view resource, std::string_view name,
                                              const Context& context) const {
  return with_session(*environment_, [&](Session& session) -> Result<SandboxInfo> {
    TRY(session.require_full_access());
    TRY(context.check());
    const ResourceRecord original = *TRY(workspace::find_resource(session, resource));
    const std::string full_name = name.empty() ? "" : workspace::sandbox_name(name);
    if (!name.empty()) TRY(check_new_sandbox_name(session, full_name));
    return retitled(workspace::create(session, original, full_name, context),
                    "cannot make a sandbox of " + quote(original.name));
  });
}

Result<std::vector<SandboxInfo>> Workspace::list_sandboxes() const {
  return with_session(*environment_, [](Session& session) -> Result<std::vector<SandboxInfo>> {
    std::vector<SandboxInfo> sandboxes;
    for (const ResourceRecord& record : session.resources()) {
      if (!record.is_clone()) continue;
      auto info = workspace::info_of(session, record);
      if (!info && info.error().code == ErrorCode::kNotFound) continue;  // Discarded just now.
      sandboxes.push_back(TRY(std::move(info)));
    }
    return sandboxes;
  });
}

Result<ChangeSet> Workspace::diff_sandbox(std::string_view name, const DiffLimits& limits,
                                          const Context& context) const {
  const std::string base = TRY(with_session(*environment_, [&](Session& session) {
    return find_sandbox(session, name).map(&ResourceRecord::sandbox_base);
  }));
  return diff(base, {}, {.limits = limits}, context);
}

Result<void> Workspace::discard_sandbox(std::string_view name, const Context& context) const {
  return with_session(*environment_, [&](Session& session) -> Result<void> {
    const ResourceRecord& sandbox = *TRY(lock_sandbox(session, name, context));
    return retitled(
        remove_sandbox(session, sandbox, workspace::IfStuck::kKeep, context),
        "cannot discard " + quote(sandbox.name),
        "to forget it now, and let gc drop it later: agents resource remove " + sandbox.name);
  });
}

}  // namespace agents
