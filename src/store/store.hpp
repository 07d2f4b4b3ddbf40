#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "agents/chunks.hpp"
#include "agents/context.hpp"
#include "base/os/file_lock.hpp"
#include "store/index.hpp"
#include "store/pack.hpp"
#include "store/repack.hpp"
#include "store/sweep.hpp"

namespace agents::store {

// One operation's lease on the durable store. Any number of shared leases exist at once, and
// while one does, no chunk is removed. What was put is durable after commit().
class Store final : public ChunkStore {
 public:
  // With the exclusive lease, it rebuilds an index whose file is damaged.
  static Result<std::unique_ptr<Store>> open(const fs::path& folder, FileLock::Mode lease,
                                             const Context& context);
  // A shared lease in a read-only state folder. Nothing can be put.
  static Result<std::unique_ptr<Store>> open_for_reading(const fs::path& folder,
                                                         const Context& context);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store() override;

  Result<Digest> put(std::string_view data) override;
  Result<std::string> get(const Digest& id) override;
  bool is_lost(const Digest& id) const override;
  bool any_lost() const override { return any_lost_; }

  // The same with the chunk as a pack holds it (store/record.hpp), so that it moves between stores
  // without being compressed again. Both check it against its name.
  Result<void> put_record(const Digest& id, std::string_view record);
  Result<std::string> get_record(const Digest& id);

  // Whether the store is believed to hold the chunk, without reading it unless its pack was
  // touched. It may miss one that another lease has just added.
  Result<bool> contains(const Digest& id);

  // The room that a committed chunk takes in its pack; 0 if there is none.
  Result<std::uint64_t> stored_size(const Digest& id);

  // Reads the packs that were touched since they were last read, and a sample of about `more_bytes`
  // of the others if it is time for one. Afterwards is_lost() knows their damaged chunks.
  Result<void> inspect(std::uint64_t more_bytes, const Context& context);
  // Reads only the sample.
  Result<void> sample(std::uint64_t bytes, const Context& context);
  // Reads only the packs that hold these committed chunks.
  Result<void> inspect(const DigestSet& chunks, const Context& context);

  // Call it before a capture that starts from the state with this root (reliance.cpp). It looks at
  // the packs that hold that state, and reads those that were touched. It returns them if they are
  // all known.
  Result<std::optional<Holders>> rely_on(const Digest& root, const Context& context);
  // Saves rely_on() from following the links of what has just been captured into this store.
  // `inherited` is what it returned for the state that the capture started from, if any.
  void note_capture(const Digest& root, Holders inherited);

  // Says that every chunk in use has been read, so that the record of lost ones is complete.
  Result<void> mark_verified();

  // From now on put() reads a chunk back before it relies on it, and replaces a bad copy.
  void distrust_stored_copies() { distrust_ = true; }

  // Syncs the new pack, then publishes it in the index.
  Result<void> commit();
  [[nodiscard]] std::uint64_t bytes_added() const { return bytes_added_; }

  Result<void> check_index() const;
  // These two need the exclusive lease; see store/sweep.hpp.
  Result<void> mend_index(const Context& context);
  Result<Space> sweep(const DigestSet& live, bool dry_run, const Context& context);

  // Upkeep beside other leases, with a shared one (compaction.cpp). The caller keeps gc out.
  // Waits until there is no other lease, and does a moment's work before the next.
  Result<void> alone(const std::function<Result<void>()>& work, const Context& context);
  // The chunks that are not in `live`. Fails unless the packs confirm where the others lie.
  Result<std::vector<Digest>> garbage(const DigestSet& live, const Context& context);
  // Only alone. Their room is freed by repack().
  Result<void> forget(const std::vector<Digest>& ids);
  Result<Space> repack(Repacking repacking, const Context& context);

 private:
  Store(std::optional<FileLock> lease, const fs::path& folder, std::unique_ptr<PackFolder> packs,
        Index index, bool read_only);

  static Result<std::unique_ptr<Store>> ready(std::unique_ptr<Store> store, bool looks_at_all);
  static Result<FileLock> take_lease(const fs::path& folder, FileLock::Mode mode,
                                     const Context& context);

  // Runs work on the index that may change which chunks are lost.
  Result<void> with_index(const std::function<Result<void>()>& work);
  // These need the mutex.
  Result<void> with_losses(const std::function<Result<void>()>& work);  // Without sealing.
  Result<void> reload_losses();
  Result<std::set<PackId>> packs_holding(const DigestSet& chunks);
  Result<void> save_holders();

  // Sets `record` to the chunk as it is stored.
  Result<std::string> read(const Digest& id, std::string& record);
  Result<void> append(const Digest& id, std::string_view record);
  Result<void> seal();
  Result<std::optional<Placement>> locate(const Digest& id);
  // It may miss what another lease has just added.
  Result<std::optional<Placement>> locate_quickly(const Digest& id);
  Failure report_lost(const Digest& id, const std::string& problem);

  std::optional<FileLock> lease_;
  fs::path index_path_;
  std::unique_ptr<PackFolder> packs_;
  bool read_only_;
  std::atomic<bool> distrust_ = false;
  std::atomic<bool> any_lost_ = false;
  std::atomic<std::uint64_t> bytes_added_ = 0;

  mutable std::mutex mutex_;  // Guards what follows.
  mutable Index index_;
  std::optional<Index> frozen_index_;  // For locate_quickly(), until the next seal().
  bool unverified_ = false;
  DigestSet lost_;
  std::optional<PackWriter> draft_;
  PackId draft_id_ = 0;
  std::set<PackId> used_packs_;  // Those that contains() has looked at, and those sealed here.
  std::map<Digest, Holders> unsaved_holders_;
  std::int64_t moves_at_start_ = 0;
};

}  // namespace agents::store
