#include "tree/capture/databases.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/databases.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

const Entry* if_database_of(const engines::Engine& engine, const Entry* entry) {
  const bool is_one =
      entry != nullptr && entry->kind == Kind::kDatabase && entry->engine_name() == engine.name();
  return is_one ? entry : nullptr;
}

class DatabaseCapture {
 public:
  DatabaseCapture(const Place& place, std::span<Item> items, const CaptureRun& run)
      : place_(place), folder_(place.folder.file()), items_(items), run_(run) {}

  // Sorted by name, a database comes before its sidecars.
  Result<void> run() {
    for (Item& item : items_) {
      if (item.entry.kind != Kind::kFile || item.status == Item::Status::kDropped) continue;
      if (!place_.above_root) leave_out_with_owner(item);
      if (item.status == Item::Status::kToRead) TRY(capture_if_database(item));
    }
    return {};
  }

 private:
  Item* find(std::string_view name) const {
    const auto found = std::ranges::lower_bound(
        items_, name, {}, [](const Item& each) { return std::string_view(each.entry.name); });
    return found != items_.end() && found->entry.name == name ? &*found : nullptr;
  }

  void leave_out_with_owner(Item& item) const {
    const std::string name = item.entry.name;
    const auto owner_name = owner_of_sidecar(name);
    if (!owner_name) return;
    const std::string_view ending = std::string_view(name).substr(owner_name->size());
    const auto belongs_to = [&](const engines::Engine* engine) {
      return engine != nullptr && engine->file_format() != nullptr &&
             std::ranges::count(engine->file_format()->sidecars(), ending) > 0 &&
             is_sidecar(*engine, folder_, name, ending);
    };
    if (const Item* owner = find(*owner_name)) {
      if (owner->entry.kind == Kind::kExcluded &&
          belongs_to(engine_of_file(folder_, owner->entry.name))) {
        item = {.entry = {.name = name, .kind = Kind::kExcluded}};
      }
    } else if (item.entry.size > 0 && run_.filter.leaves_out(place_.path_of(*owner_name), false) &&
               std::ranges::any_of(engines::all(), belongs_to)) {
      item.mark_uncaptured("the journal of a database that is left out");
    }
  }

  // Nothing if an ordinary file has the name of one: the engine would take it for its own.
  std::optional<std::vector<Item*>> sidecars_of(const Item& database,
                                                const engines::Engine& engine) const {
    std::vector<Item*> sidecars;
    for (const std::string_view ending : engine.file_format()->sidecars()) {
      Item* item = find(database.entry.name + std::string(ending));
      if (item == nullptr) continue;
      if (!is_sidecar(engine, folder_, item->entry.name, ending)) return std::nullopt;
      if (item->entry.kind == Kind::kFile) sidecars.push_back(item);
    }
    return sidecars;
  }

  // Its engine is asked every time: a WAL changes a database without touching its stamp.
  Result<void> capture_if_database(Item& item) {
    const std::string file = folder_.name_of(item.entry.name);
    const engines::Engine* engine = engine_of_file(file, item.entry.size);
    if (engine == nullptr) return {};
    const auto sidecars = sidecars_of(item, *engine);
    if (sidecars) TRY(capture_with(*engine, item));
    if (item.entry.kind == Kind::kFile) {
      run_.omissions.add(place_.path_of(item.entry.name),
                         "kept as plain bytes, as it cannot be opened as a database");
      return {};
    }
    for (Item* sidecar : *sidecars) sidecar->status = Item::Status::kDropped;
    return {};
  }

  // Leaves the item a file if the engine cannot make sense of it.
  Result<void> capture_with(const engines::Engine& engine, Item& item) {
    const Restoring* restoring = run_.restoring;
    if (restoring != nullptr && !restoring->concerns(place_.path_of(item.entry.name), true)) {
      restoring = nullptr;
    }
    const Entry* similar = if_database_of(engine, restoring == nullptr ? item.previous : item.goal);
    const Manifest earlier = similar == nullptr ? Manifest() : manifest_of(*similar);
    auto found = checkpoints_at(engine, folder_.name_of(item.entry.name), run_.root.config)
                     ->capture(similar == nullptr ? nullptr : &earlier, unscoped(run_.job));
    TRY(run_.job.context.check());
    if (!found && found.error().code == ErrorCode::kBusy) {
      if (place_.above_root) {
        return Failure(retitled(found.error(), "cannot read " + quote(run_.root.path.native())));
      }
      item.mark_uncaptured(std::string(kInUse));
    }
    if (found && restoring != nullptr && found->state != earlier.state &&
        (similar != nullptr || found->condition == Condition::kPresent)) {
      found = TRY(restoring->lock_database(place_.path_of(item.entry.name), similar, *found));
    }
    if (!found || found->condition != Condition::kPresent) return {};
    const auto file = folder_.open_child(item.entry.name, kReferenceOnly);
    if (file) item.entry.attributes = TRY(read_attributes(*file));
    item.entry.kind = Kind::kDatabase;
    item.entry.text = found->format;
    item.entry.link = found->root;
    item.entry.state = found->state;
    item.entry.size = found->size;
    item.status = Item::Status::kDone;
    return {};
  }

  const Place& place_;
  const File& folder_;
  std::span<Item> items_;
  const CaptureRun& run_;
};

}  // namespace

Result<void> capture_databases(const Place& place, std::span<Item> items, const CaptureRun& run) {
  return DatabaseCapture(place, items, run).run();
}

}  // namespace agents::tree
