// push and pull.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.hpp"
#include "remote/pull.hpp"
#include "remote/push.hpp"
#include "workspace/names.hpp"
#include "workspace/remotes/connection.hpp"
#include "workspace/remotes/settings.hpp"
#include "workspace/remotes/travellers.hpp"

namespace agents {
namespace workspace {
namespace {

// For a transfer that has moved what it could. `failed` is by checkpoint, or by object.
Failure incomplete(const TransferResult& result, std::string_view verb,
                   const remote::Errors& failed, Advice advice) {
  const auto& [name, first] = *failed.begin();
  std::string what =
      could_be_id(name) ? "checkpoint " + name : "all that " + quote(result.remote) + " holds";
  if (could_be_id(name) && failed.size() > 1)
    what += fmt::format(" and {} more", failed.size() - 1);
  Error error = retitled(first, fmt::format("cannot {} {}", verb, what));
  if (!result.checkpoints.empty()) {
    error.cause +=
        fmt::format("; {}ed {}", verb, count_of(result.checkpoints.size(), "other checkpoint"));
  }
  if (error.code == ErrorCode::kDamaged) advise(error, std::move(advice));
  return Failure(std::move(error));
}

void warn_of_unreadable(const UnitOfWork& unit, const remote::Errors& objects,
                        TransferResult& result) {
  if (objects.empty()) return;
  result.warnings.push_back(fmt::format("{}; see: agents verify --remote {}",
                                        unit.describe(objects.begin()->second), result.remote));
}

// A resource around a remote leaves it out, but one that is the remote would roll it back.
Result<void> check_is_no_resource(UnitOfWork& unit, const catalog::RemoteRecord& remote) {
  for (const ResourceRecord& record : unit.resources()) {
    if (record.read_only || !unit.is_kind_of(record, "cloud.s3")) continue;
    const auto bound = unit.bind_wherever(record);
    if (!bound || place_in_bucket(bound->location.address) != place_of_remote(remote)) continue;
    return fail(ErrorCode::kInvalidArgument,
                "the remote " + quote(remote.name) + " is the resource " + quote(record.name),
                "its rollback would delete what was pushed", "give the remote a prefix of its own");
  }
  return {};
}

Result<std::vector<Traveller>> selected_travellers(const UnitOfWork& unit,
                                                   std::string_view selector) {
  std::vector<Traveller> found = TRY(travellers(unit));
  std::erase_if(found, [&](const Traveller& each) {
    return each.is_dull || !is_selected(each.checkpoint, selector);
  });
  if (found.empty() && !selector.empty()) TRY(select(unit, {std::string(selector)}));
  return found;
}

Result<TransferResult> push_to(UnitOfWork& unit, std::string_view name, std::string_view selector,
                               const Context& context) {
  TRY(check_is_no_resource(unit, TRY(find_remote(unit, name))));
  const auto repository = TRY(open_remote(unit, name, IfAbsent::kCreate));
  TRY(unit.home().require_writable());
  store::Store& store = *TRY(unit.store(context));
  const std::vector<Traveller> selected = TRY(selected_travellers(unit, selector));
  context.begin("Reading the remote", 0);
  TRY(repository->refresh(context));

  remote::Checkpoints due;
  std::uint64_t removed = 0;
  for (const Traveller& traveller : selected) {
    const std::string& id = traveller.checkpoint.id;
    if (repository->removed().checkpoints.contains(id)) {
      ++removed;
    } else if (!TRY(repository->is_whole(id))) {
      due.push_back(traveller.checkpoint);
    }
  }
  // A record never changes, so even a wrong time or message must not get into one.
  if (!due.empty()) TRY(retitled(unit.catalog().check_integrity(), "nothing was pushed"));
  std::ranges::reverse(due);
  remote::Pushed pushed = TRY(remote::push(*repository, store, std::move(due), context));

  TransferResult result{.remote = std::string(name),
                        .bytes = repository->bytes_sent(),
                        .warnings = std::move(pushed.warnings)};
  for (const Traveller& traveller : selected) {
    const std::string& id = traveller.checkpoint.id;
    if (pushed.written.contains(id)) result.checkpoints.push_back(id);
  }
  if (!pushed.failed.empty()) {
    return incomplete(result, "push", pushed.failed,
                      on_command_line("mend this machine's store: agents verify --repair"));
  }
  result.already_there = selected.size() - result.checkpoints.size() - removed;
  if (removed > 0) {
    result.warnings.push_back(fmt::format("left out {} that gc or forget removed from {}",
                                          count_of(removed, "checkpoint"), quote(name)));
  }
  warn_of_unreadable(unit, repository->unreadable_packs(), result);
  return result;
}

// The machine that takes a checkpoint may still reword it, or capture a member afresh.
bool is_same(const catalog::Checkpoint& here, const catalog::Checkpoint& there) {
  const auto is_there = [&](const catalog::Member& member) {
    const catalog::Member* other = there.member(member.resource_id);
    return other != nullptr &&
           (here.origin.empty() || other->manifest.root == member.manifest.root);
  };
  return here.created_ms == there.created_ms && here.members.size() == there.members.size() &&
         std::ranges::all_of(here.members, is_there);
}

Error id_is_taken() {
  return {ErrorCode::kConflict,
          "another checkpoint or step of this machine has that id",
          {},
          "forget the one here, or pull into another state folder"};
}

// False if a pull beside this one has been quicker.
Result<bool> add_to_catalog(const UnitOfWork& unit, catalog::Checkpoint& checkpoint) {
  if (!TRY(unit.catalog().checkpoints(checkpoint.id)).empty()) return false;
  for (catalog::Member& member : checkpoint.members) member.resource_id.insert(0, kPulledPrefix);
  TRY(unit.catalog().add_pulled(checkpoint));
  return true;
}

Failure nothing_selected(std::string_view name, std::string_view selector,
                         const remote::Checkpoints& all) {
  constexpr std::size_t kMostShown = 10;
  remote::Names names;
  for (const catalog::Checkpoint& checkpoint : all) {
    for (const catalog::Member& member : checkpoint.members) names.insert(member.name);
  }
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > kMostShown) {
    shown.resize(kMostShown);
    shown.emplace_back("more");
  }
  return fail(ErrorCode::kNotFound,
              fmt::format("{} holds no checkpoint of {}", quote(name), quote_masked(selector)),
              "it has those of " + join(shown, ", "),
              on_command_line(fmt::format("name one: agents pull {} SELECTOR", name)));
}

// Leaves in `checkpoints` those that are new here.
Result<void> leave_out_known(const UnitOfWork& unit, remote::Checkpoints& checkpoints,
                             remote::Errors& failed) {
  const std::vector<Traveller> history = TRY(travellers(unit));
  std::map<std::string_view, const catalog::Checkpoint*> known;
  for (const Traveller& each : history) known[each.checkpoint.id] = &each.checkpoint;
  remote::Checkpoints unknown;
  for (catalog::Checkpoint& checkpoint : checkpoints) {
    if (const auto here = known.find(checkpoint.id); here != known.end()) {
      if (!is_same(*here->second, checkpoint)) failed[checkpoint.id] = id_is_taken();
    } else if (!TRY(unit.catalog().operations_named(checkpoint.id)).empty()) {
      failed[checkpoint.id] = id_is_taken();
    } else {
      unknown.push_back(std::move(checkpoint));
    }
  }
  checkpoints = std::move(unknown);
  return {};
}

Result<TransferResult> pull_from(UnitOfWork& unit, std::string_view name, std::string_view selector,
                                 const Context& context) {
  const auto repository = TRY(open_remote(unit, name));
  TRY(unit.home().require_writable());
  store::Store& store = *TRY(unit.store(context));
  context.begin("Reading the remote", 0);
  TRY(repository->refresh(context));
  auto [checkpoints, failed] = TRY(repository->read_records(context));
  for (const Error& error : repository->keys().damaged()) failed[error.message] = error;

  TransferResult result{.remote = std::string(name)};
  const auto is_wanted = [&](const auto& each) { return is_selected(each, selector); };
  if (checkpoints.empty()) {
    result.warnings.push_back(quote(name) + " holds no checkpoints");
  } else if (failed.empty() && std::ranges::none_of(checkpoints, is_wanted)) {
    return nothing_selected(name, selector, checkpoints);
  }
  std::erase_if(checkpoints, std::not_fn(is_wanted));
  const std::size_t selected = checkpoints.size();
  TRY(leave_out_known(unit, checkpoints, failed));
  failed.merge(TRY(remote::pull(*repository, store, checkpoints, context)));

  const remote::Errors& spoiled = failed;
  remote::Checkpoints& arrived = checkpoints;
  TRY(unit.catalog().transaction([&]() -> Result<void> {
    for (catalog::Checkpoint& checkpoint : arrived) {
      if (spoiled.contains(checkpoint.id)) continue;
      checkpoint.origin = name;
      if (TRY(add_to_catalog(unit, checkpoint))) result.checkpoints.push_back(checkpoint.id);
    }
    return {};
  }));
  std::ranges::reverse(result.checkpoints);
  if (!failed.empty()) {
    return incomplete(
        result, "pull", failed,
        on_command_line(fmt::format("to mend it, run `agents verify --remote {0}` and then `agents "
                                    "push {0}` on a machine that has the checkpoints",
                                    name)));
  }
  result.already_there = selected - result.checkpoints.size();
  result.bytes = repository->bytes_received();
  warn_of_unreadable(unit, repository->unreadable_packs(), result);
  warn_of_unreadable(unit, repository->unreadable_removals(), result);
  return result;
}

}  // namespace
}  // namespace workspace

Result<TransferResult> Workspace::push(std::string_view remote, std::string_view selector,
                                       const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::push_to(unit, remote, selector, context);
  });
}

Result<TransferResult> Workspace::pull(std::string_view remote, std::string_view selector,
                                       const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::pull_from(unit, remote, selector, context);
  });
}

}  // namespace agents
