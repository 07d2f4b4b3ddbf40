#include "store/store.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/read_only_state.hpp"
#include "base/text.hpp"
#include "store/census.hpp"
#include "store/inspection.hpp"
#include "store/record.hpp"

namespace agents::store {
namespace {

// What one lease adds beyond this is compressed lightly, since somebody is waiting for it. gc and
// thinning compress it harder.
constexpr std::uint64_t kBulkBytes = std::uint64_t{8} << 20U;

bool is_broken_index(const Error& error) {
  // A flipped bit can make SQLite take it for read-only. A read-only folder comes with its advice.
  return error.code == ErrorCode::kDamaged || error.code == ErrorCode::kEngine ||
         (error.code == ErrorCode::kReadOnly && error.hint.empty());
}

Error index_failure(Error error, const fs::path& path) {
  if (!is_broken_index(error)) return error;
  error.code = ErrorCode::kDamaged;
  return retitled(std::move(error), "cannot use the chunk index " + quote(path.native()),
                  "run `agents verify --repair`, and it is rebuilt from the packs");
}

Result<Index> open_index(const fs::path& path, PackFolder& packs, const Context& context) {
  if (!TRY(examine(path))) {
    const FileLock lock = TRY(FileLock::acquire(path.native() + ".lock", FileLock::Mode::kExclusive,
                                                "the chunk index", context));
    if (!TRY(examine(path))) TRY(Index::build(path, packs));
  }
  return Index::open(path);
}

// Nobody else may have it open.
Result<void> remove_if_broken(const fs::path& path) {
  if (!TRY(examine(path))) return {};
  auto sound = Index::open(path).and_then(&Index::check_structure);
  if (sound || !is_broken_index(sound.error())) return sound;
  return remove_recursively(TRY(open_folder(path.parent_path())), path.filename());
}

}  // namespace

Result<std::unique_ptr<Store>> Store::open(const fs::path& folder, FileLock::Mode lease,
                                           const Context& context) {
  TRY(make_folders(folder, 0700));
  TRY(make_folders(folder / "packs", 0700));
  FileLock lock = TRY(take_lease(folder, lease, context));
  auto packs = std::make_unique<PackFolder>(TRY(open_folder(folder / "packs")));
  const fs::path index_path = folder / "index.db";
  const auto explain = [&](Error error) { return index_failure(std::move(error), index_path); };
  if (lease == FileLock::Mode::kExclusive) TRY(remove_if_broken(index_path).map_error(explain));
  Index index = TRY(open_index(index_path, *packs, context).map_error(explain));
  return ready(std::unique_ptr<Store>(
                   new Store(std::move(lock), folder, std::move(packs), std::move(index), false)),
               lease == FileLock::Mode::kExclusive);
}

Result<std::unique_ptr<Store>> Store::open_for_reading(const fs::path& folder,
                                                       const Context& context) {
  const fs::path index_path = folder / "index.db";
  if (!TRY(examine(index_path))) {
    if (TRY(footprint_of(folder)).bytes > 0) return read_only_state();  // It has to be rebuilt.
    auto no_packs = std::make_unique<PackFolder>(TRY(open_folder(folder.parent_path())));
    Index index = TRY(Index::empty());
    return std::unique_ptr<Store>(
        new Store({}, folder, std::move(no_packs), std::move(index), true));
  }
  FileLock lock = TRY(take_lease(folder, FileLock::Mode::kShared, context));
  auto packs = std::make_unique<PackFolder>(TRY(open_folder(folder / "packs")));
  Index index = TRY(Index::open_for_reading(index_path).map_error([&](Error error) {
    return index_failure(std::move(error), index_path);
  }));
  return ready(std::unique_ptr<Store>(
                   new Store(std::move(lock), folder, std::move(packs), std::move(index), true)),
               true);
}

Store::Store(std::optional<FileLock> lease, const fs::path& folder,
             std::unique_ptr<PackFolder> packs, Index index, bool read_only)
    : lease_(std::move(lease)),
      index_path_(folder / "index.db"),
      packs_(std::move(packs)),
      read_only_(read_only),
      index_(std::move(index)) {}

Result<std::unique_ptr<Store>> Store::ready(std::unique_ptr<Store> store, bool looks_at_all) {
  TRY(store->with_index([&]() -> Result<void> {
    if (!store->read_only_) store->moves_at_start_ = TRY(store->index_.moves());
    return looks_at_all ? mark_cut_packs(store->index_, *store->packs_) : Result<void>();
  }));
  return store;
}

Result<FileLock> Store::take_lease(const fs::path& folder, FileLock::Mode mode,
                                   const Context& context) {
  return FileLock::acquire(folder / "lease.lock", mode, "the store", context);
}

Store::~Store() {
  if (draft_) std::ignore = packs_->remove(draft_id_);  // Else gc collects it.
}

Result<void> Store::with_index(const std::function<Result<void>()>& work) {
  const std::scoped_lock lock(mutex_);
  TRY(seal());
  return with_losses(work);
}

Result<void> Store::with_losses(const std::function<Result<void>()>& work) {
  return work().and_then([&] { return reload_losses(); }).map_error([&](Error error) {
    return index_failure(std::move(error), index_path_);
  });
}

Result<void> Store::reload_losses() {
  lost_ = TRY(index_.lost());
  if (draft_)
    std::erase_if(lost_, [&](const Digest& id) { return draft_->extents().contains(id); });
  unverified_ = TRY(index_.is_unverified());
  any_lost_ = unverified_ || !lost_.empty();
  return {};
}

Result<void> Store::inspect(std::uint64_t more_bytes, const Context& context) {
  TRY(with_index([&]() -> Result<void> {
    std::set<PackId> all;
    for (const auto& [pack, size] : TRY(index_.pack_sizes())) all.insert(pack);
    return inspect_packs(index_, *packs_, all, {}, context);
  }));
  return sample(more_bytes, context);
}

Result<void> Store::sample(std::uint64_t bytes, const Context& context) {
  if (bytes == 0) return {};
  return with_index([&]() -> Result<void> {
    const auto chosen = TRY(sample_packs(index_, bytes, index_path_.parent_path() / "sampled"));
    return inspect_packs(index_, *packs_, chosen, chosen, context);
  });
}

Result<void> Store::inspect(const DigestSet& chunks, const Context& context) {
  return with_index([&]() -> Result<void> {
    const std::set<PackId> holders = TRY(packs_holding(chunks));
    return inspect_packs(index_, *packs_, holders, holders, context);
  });
}

Result<void> Store::check_index() const {
  const std::scoped_lock lock(mutex_);
  return index_.check_structure().map_error(
      [&](Error error) { return index_failure(std::move(error), index_path_); });
}

Result<void> Store::mend_index(const Context& context) {
  if (read_only_) return read_only_state();
  return with_index([&] { return store::mend_index(index_, *packs_, context); });
}

Result<Space> Store::sweep(const DigestSet& live, bool dry_run, const Context& context) {
  Space space;
  TRY(with_index([&]() -> Result<void> {
    space = TRY(store::sweep(index_, *packs_, live, dry_run, context));
    return {};
  }));
  return space;
}

Result<Digest> Store::put(std::string_view data) {
  const Digest id = Digest::of(data);
  if (TRY(contains(id)) && (!distrust_ || get(id))) return id;
  const std::string record =
      TRY(encode_record(id, data, bytes_added_ < kBulkBytes ? Effort::kUsual : Effort::kLight));
  const std::scoped_lock lock(mutex_);
  TRY(append(id, record));
  return id;
}

Result<void> Store::put_record(const Digest& id, std::string_view record) {
  TRY(decode_record(id, record));
  const std::scoped_lock lock(mutex_);
  return append(id, record);
}

Result<std::string> Store::get(const Digest& id) {
  std::string record;
  return read(id, record);
}

Result<std::string> Store::get_record(const Digest& id) {
  std::string record;
  TRY(read(id, record));
  return record;
}

Result<std::string> Store::read(const Digest& id, std::string& record) {
  std::unique_lock lock(mutex_);
  auto drafted = draft_ ? TRY(draft_->read(id)) : std::nullopt;
  const auto placement = drafted ? std::nullopt : TRY(locate(id));
  lock.unlock();
  if (drafted) {
    record = std::move(*drafted);
    return decode_record(id, record);
  }
  if (!placement) return report_lost(id, "it is not in the index");

  auto stored = packs_->read(placement->pack, placement->extent);
  if (!stored && stored.error().code != ErrorCode::kNotFound) return Failure(stored.error());
  if (stored) record = std::move(*stored);
  auto data = stored ? decode_record(id, record) : fail(ErrorCode::kDamaged, "the pack is gone");
  if (!data) {
    return report_lost(
        id, fmt::format("{} ({})", data.error().message, packs_->path_of(placement->pack)));
  }
  if (is_lost(id)) {  // Somebody has put a good copy of the pack back.
    lock.lock();
    lost_.erase(id);
    std::ignore = index_.mark_found(id);
  }
  return data;
}

bool Store::is_lost(const Digest& id) const {
  if (!any_lost_) return false;
  const std::scoped_lock lock(mutex_);
  return lost_.contains(id) || (unverified_ && !index_.find(id).value_or(std::nullopt));
}

Result<void> Store::mark_verified() {
  const std::scoped_lock lock(mutex_);
  return unverified_ && !read_only_ ? index_.set_unverified(false) : Result<void>();
}

Result<bool> Store::contains(const Digest& id) {
  const std::scoped_lock lock(mutex_);
  if (lost_.contains(id)) return false;
  if (draft_ && draft_->extents().contains(id)) return true;
  const std::optional<Placement> placement = TRY(locate_quickly(id));
  if (!placement) return false;
  if (used_packs_.contains(placement->pack)) return true;
  TRY(with_losses([&] { return inspect_packs(index_, *packs_, {placement->pack}, {}, {}); }));
  used_packs_.insert(placement->pack);
  return !lost_.contains(id);
}

Result<std::uint64_t> Store::stored_size(const Digest& id) {
  const std::scoped_lock lock(mutex_);
  std::optional<Placement> placement = TRY(locate_quickly(id));
  if (!placement) placement = TRY(locate(id));
  return placement ? placement->extent.length : 0;
}

Result<void> Store::commit() {
  const std::scoped_lock lock(mutex_);
  TRY(seal());
  std::ignore = save_holders();  // They only save work.
  return {};
}

Result<void> Store::save_holders() {
  if (unsaved_holders_.empty()) return {};
  return index_.unsynced_transaction([&]() -> Result<void> {
    for (const auto& [root, holders] : std::exchange(unsaved_holders_, {})) {
      TRY(index_.set_holders(root, holders, moves_at_start_));
    }
    return {};
  });
}

Result<void> Store::append(const Digest& id, std::string_view record) {
  if (read_only_) return read_only_state();
  if (!draft_) {
    draft_id_ = PackFolder::new_id();
    draft_.emplace(TRY(packs_->create(draft_id_)));
  }
  TRY(draft_->append(id, record));
  lost_.erase(id);
  bytes_added_ += record.size();
  return is_full_pack(draft_->size(), draft_->extents().size()) ? seal() : Result<void>();
}

Result<void> Store::seal() {
  frozen_index_.reset();
  if (!draft_) return {};
  TRY(draft_->sync());
  TRY(packs_->sync());
  // A commit that reports a failure may still have happened, so the pack stays either way.
  const PackWriter sealed = *std::exchange(draft_, std::nullopt);
  used_packs_.insert(draft_id_);
  return index_.add_pack(draft_id_, sealed).map_error([&](Error error) {
    return index_failure(std::move(error), index_path_);
  });
}

Result<std::optional<Placement>> Store::locate(const Digest& id) {
  return index_.find(id).map_error(
      [&](Error error) { return index_failure(std::move(error), index_path_); });
}

Result<std::optional<Placement>> Store::locate_quickly(const Digest& id) {
  if (!lease_) return std::nullopt;  // There is no store yet.
  const auto explain = [&](Error error) { return index_failure(std::move(error), index_path_); };
  if (!frozen_index_) {
    frozen_index_.emplace(TRY(Index::open_frozen(index_path_, read_only_).map_error(explain)));
  }
  return frozen_index_->find(id).map_error(explain);
}

Failure Store::report_lost(const Digest& id, const std::string& problem) {
  const std::scoped_lock lock(mutex_);
  // Remembered so that the next checkpoint stores the bytes again; the error stands without it.
  if (lost_.insert(id).second) std::ignore = index_.mark_lost(id);
  any_lost_ = true;
  return fail(ErrorCode::kDamaged, "stored chunk " + id.hex().substr(0, 12) + " is damaged",
              problem, on_command_line("see which checkpoints are affected: agents verify"));
}

}  // namespace agents::store
