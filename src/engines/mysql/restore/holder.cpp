#include "engines/mysql/restore/holder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/restore/crossings.hpp"

namespace agents::engines::mysql {
namespace {

constexpr unsigned kViolatesGtidConsistency = 1785;  // MySQL's.

}  // namespace

Holder::Holder(std::unique_ptr<Link> link, Link& catalog, const Job& job)
    : link_(std::move(link)),
      catalog_(catalog),
      job_(job),
      relay_(std::in_place, *link_, job.context) {}

// Some tables are read under further names, which only their definitions give.
Result<Inventory> Holder::lock() {
  Inventory held = TRY(read_held_inventory(catalog_, std::bind_front(&Holder::hold, this)));
  const auto has_aliases = [](const Definition& object) {
    return object.is_table() && !ZoneProbe::of(object.name, object.text).aliases.empty();
  };
  if (std::ranges::none_of(held.objects, has_aliases)) return held;
  return read_held_inventory(catalog_, [&](std::vector<Definition> relations) {
    for (Definition& relation : relations) {
      if (const Definition* known = held.find(relation.type, relation.name))
        relation.text = known->text;
    }
    return hold(relations);
  });
}

// Two sessions ask at once, or a reader of both kinds could hold one and wait for the other.
Result<void> Holder::hold(const std::vector<Definition>& relations) {
  if (!plain_link_) {
    crossing_.clear();
    auto locked = editor_.lock_gently(relations);
    if (locked || link_->error_number() != kViolatesGtidConsistency) return locked;
    crossing_ = crossing_triggers(TRY(read_definitions(catalog_)));
    if (!crossing_.empty()) return editor_.lock_for_reading(relations);
    plain_link_ = TRY(open_pinned(link_->address()));
    plain_editor_.emplace(*plain_link_);
  }
  const StopRelay relay(*plain_link_, job_.context);
  std::vector<Definition> transactional;
  std::vector<Definition> plain;
  for (const Definition& relation : relations) {
    (storage_of(relation) == Storage::kTransactional ? transactional : plain).push_back(relation);
  }
  TRY(editor_.ask_for_lock(transactional));
  auto plain_locked = plain_editor_->lock(plain);
  TRY(editor_.await_lock());
  return plain_locked;
}

Result<State> Holder::capture(Inventory inventory, const State& previous) {
  std::optional<StopRelay> relay;
  if (plain_link_) relay.emplace(*plain_link_, job_.context);
  return capture_locked({*link_, plain_link(), catalog_}, std::move(inventory), previous, job_);
}

Result<void> Holder::lock_again(const State& present, std::string_view moment) {
  const auto comparable = [](State state) {
    std::erase_if(state.inventory.objects,
                  [](const Definition& o) { return o.type == ObjectType::kTrigger; });
    state.inventory.options.clear();
    return snapshot_of(state);
  };
  const State again = TRY(capture(TRY(lock()), present));
  if (rows::equivalent_snapshots(comparable(present), comparable(again), job_.scope)) return {};
  return fail(ErrorCode::kBusy, fmt::format("another connection wrote {}", moment), {},
              "try again");
}

void Holder::disconnect() {
  relay_.reset();
  link_.reset();
  plain_link_.reset();
}

Editor& Holder::editor_for(const Definition& object) {
  return plain_editor_ && plain_editor_->holds(object) ? *plain_editor_ : editor_;
}

void Holder::heed_stop(bool heeds) {
  if (heeds) {
    relay_.emplace(*link_, job_.context);
    return;
  }
  relay_.reset();
  link_->interrupt(false);
  if (plain_link_) plain_link_->interrupt(false);
}

bool Holder::has_written() const {
  return editor_.has_written() || (plain_editor_ && plain_editor_->has_written());
}

void Holder::count_as_written(bool written) {
  editor_.count_as_written(written);
  if (plain_editor_) plain_editor_->count_as_written(written);
}

}  // namespace agents::engines::mysql
