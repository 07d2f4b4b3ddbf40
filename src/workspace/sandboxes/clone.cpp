#include "workspace/sandboxes/clone.hpp"

#include <unistd.h>

#include <algorithm>

#include "agents/cloneable.hpp"
#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "workspace/names.hpp"
#include "workspace/registry.hpp"
#include "workspace/restore/part.hpp"
#include "workspace/secrets.hpp"

namespace agents::workspace {
namespace {

// Under a name that no user can give.
ResourceRecord hidden(ResourceRecord clone) {
  clone.name = std::string(kSandboxNamespace) + "." + clone.id;
  clone.sandbox_base.clear();
  return clone;
}

Result<void> remove_from_server(UnitOfWork& unit, const ResourceRecord& clone,
                                const Context& context) {
  const BoundResource bound = TRY(unit.bind(clone));
  return TRY(bound.require<Cloneable>("clone sandboxes"))->remove_clone(context);
}

Result<void> remove_from_home(const UnitOfWork& unit, const std::string& id) {
  TRY(remove_recursively(TRY(open_folder(unit.home().sandboxes())), id));
  TRY(unit.catalog().remove_resource(id));
  ::unlink(unit.home().lock(id).c_str());
  return remove_unused_secrets(unit);
}

Result<void> hide_with_history(const UnitOfWork& unit, const ResourceRecord& sandbox) {
  const catalog::Catalog& catalog = unit.catalog();
  return catalog.transaction([&]() -> Result<void> {
    for (const catalog::Checkpoint& checkpoint : TRY(catalog.checkpoints())) {
      if (checkpoint.members.size() == 1 && checkpoint.member(sandbox.id) != nullptr &&
          catalog.check(checkpoint)) {
        TRY(catalog.remove_checkpoint(checkpoint.id));
      }
    }
    return catalog.save_resource(hidden(sandbox));
  });
}

Result<Clone> fill(UnitOfWork& unit, const BoundResource& original, const ResourceRecord& record,
                   const Manifest& state, const Job& job) {
  Clone clone{.resource = TRY(unit.bind(record))};
  job.context.begin("Copying " + original.record.name, state.size);
  TRY(original.as<Cloneable>()->seed_clone(*clone.resource.handler, state, job));
  Scope exact = job.scope;
  exact.exact_git = true;
  clone.state =
      TRY(restore_without_journal(clone.resource, state, nullptr, {job.store, exact, job.context}));
  return clone;
}

Result<ResourceRecord> record_new_clone(UnitOfWork& unit, const BoundResource& original,
                                        const Context& context) {
  const std::string id = random_hex(kCloneIdDigits);
  const fs::path folder = unit.home().sandboxes() / id;
  ResourceRecord record = TRY(hidden_clone_of(original, id, folder));
  TRY(unit.lock({&record}, context));
  TRY(unit.catalog().save_resource(record));
  TRY(make_folders(folder, 0700));
  record.name = original.record.name;  // For messages.
  return record;
}

}  // namespace

Result<ResourceRecord> hidden_clone_of(const BoundResource& original, const std::string& id,
                                       const fs::path& folder) {
  ResourceRecord record = original.record;
  record.id = id;
  record.read_only = false;
  record.sandbox_of = original.record.name;
  record.sandbox_base.clear();
  record.location.clear();
  record.next_base.clear();
  record.original_id = original.record.id;
  record.original_location = original.location.text;
  for (auto& [name, value] : TRY(original.as<Cloneable>()->place_clone(record.id, folder))) {
    record.fields[name] = {std::move(value)};
    record.secret_files.erase(name);
  }
  return hidden(std::move(record));
}

std::string spare_clone_id(const std::string& original_id, const std::string& original_location) {
  return Digest::of(original_id + " " + original_location).hex().substr(0, kCloneIdDigits);
}

Result<void> with_new_clone(UnitOfWork& unit, const BoundResource& original, const Manifest& state,
                            const Job& job, const std::function<Result<void>(Clone&)>& use) {
  TRY(original.require<Cloneable>("clone sandboxes"));
  TRY(remove_abandoned_clones(unit, original.record.id, job.context));
  const ResourceRecord record = TRY(record_new_clone(unit, original, job.context));
  bool published = false;
  auto outcome = without_exceptions([&]() -> Result<void> {
    Clone clone = TRY(fill(unit, original, record, state, job));
    TRY(use(clone));
    published = !clone.resource.record.is_hidden_clone();
    return {};
  });
  if (published) return outcome;
  const auto removed = remove_from_server(unit, record, {}).and_then([&] {
    return remove_from_home(unit, record.id);
  });
  if (!outcome) return outcome;
  return retitled(removed, "cannot remove the temporary clone",
                  on_command_line("`agents gc` tries again"));
}

Result<void> remove_sandbox(UnitOfWork& unit, const ResourceRecord& sandbox, IfStuck if_stuck,
                            const Context& context) {
  // Half removed, it must not look like a sandbox in which someone has deleted data.
  TRY(unit.catalog().save_resource(hidden(sandbox)));
  auto dropped = remove_from_server(unit, sandbox, context);
  if (!dropped && if_stuck == IfStuck::kKeep) {
    TRY(unit.catalog().save_resource(sandbox));
    return dropped;
  }
  TRY(hide_with_history(unit, sandbox));
  if (!dropped) return {};
  TRY(remove_from_home(unit, sandbox.id));
  return remove_abandoned_clones(unit, sandbox.id, {});
}

Result<void> remove_abandoned_clones(UnitOfWork& unit, std::string_view original_id,
                                     const Context& context) {
  const std::vector<ResourceRecord> records = TRY(unit.catalog().resources());
  const bool keeps_spare = std::ranges::count(records, original_id, &ResourceRecord::id) > 0;
  for (const ResourceRecord& seen : records) {
    if (keeps_spare && seen.id == spare_clone_id(seen.original_id, seen.original_location)) {
      continue;
    }
    if (!seen.is_hidden_clone() || (!original_id.empty() && seen.original_id != original_id)) {
      continue;
    }
    const auto lock =
        TRY(FileLock::try_acquire(unit.home().lock(seen.id), FileLock::Mode::kExclusive));
    if (!lock) continue;
    // Its process may have finished it just now.
    const std::vector<ResourceRecord> now = TRY(unit.catalog().resources());
    const auto clone = std::ranges::find(now, seen.id, &ResourceRecord::id);
    if (clone != now.end() && !clone->is_hidden_clone()) continue;
    if (!remove_from_server(unit, seen, context)) continue;
    TRY(hide_with_history(unit, seen));
    TRY(remove_from_home(unit, seen.id));
  }
  return context.check();
}

}  // namespace agents::workspace
