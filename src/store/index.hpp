#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <unordered_set>

#include "base/sqlite_api.hpp"
#include "store/pack.hpp"

namespace agents::store {

using DigestSet = std::unordered_set<Digest, DigestHash>;

struct Placement {
  PackId pack = 0;
  Extent extent;

  bool operator==(const Placement&) const = default;
};

// What a pack was like when it was written, or last read in full.
struct PackCheck {
  std::int64_t stamp = 0;  // Its change time in nanoseconds, or 0 if that vouches for nothing.
  std::int64_t checksum = 0;
};

struct PublishedPack {
  std::uint64_t size = 0;
  std::optional<PackCheck> check;  // Nothing for a pack of state format 1 that was never read.
};

// Packs among which are all that hold a part of some state.
struct Holders {
  std::set<PackId> packs;
  std::size_t exact_count = 0;  // How many there were when none was needless.
};

// Which pack holds each chunk. It can be rebuilt from the packs. Use from one thread at a time.
class Index {
 public:
  // Makes the index at `path` from the packs, in one durable step.
  static Result<void> build(const fs::path& path, PackFolder& packs);
  static Result<Index> open(const fs::path& path);
  // In a read-only state folder. What it learns of packs and lost chunks lasts as long as it does.
  static Result<Index> open_for_reading(const fs::path& path);
  // Of a store that does not exist yet.
  static Result<Index> empty();
  // For reading only, and blind to what is published after its first find(). In return, a lookup
  // makes no system call.
  static Result<Index> open_frozen(const fs::path& path, bool read_only);

  // Fails unless SQLite finds the file sound. Its rows may be wrong all the same.
  Result<void> check_structure() const;
  Result<void> transaction(const std::function<Result<void>()>& work) {
    return database_.transaction(work);
  }
  // Whether its file has been deleted since it was opened, so that others use another.
  [[nodiscard]] bool is_replaced() const;
  // Gives back the room that past transactions took, if it can.
  void shrink_log();

  Result<std::optional<Placement>> find(const Digest& id);
  Result<void> for_each(const std::function<void(const Digest&, const Placement&)>& visit) const;
  Result<std::map<PackId, std::uint64_t>> pack_sizes() const;

  // Publishes a synced pack. Its copies replace earlier ones, and are no longer lost.
  Result<void> add_pack(PackId pack, const PackWriter& written, std::int64_t stamp = 0);
  // The same for chunks that were found in a pack.
  Result<void> add_chunks(PackId pack, std::uint64_t size, const Extents& extents);
  Result<void> remove_chunks(const std::vector<Digest>& ids);
  Result<std::set<PackId>> used_packs() const;
  Result<void> remove_packs(const std::vector<PackId>& unused);

  // Nothing for another lease's draft.
  Result<std::optional<PublishedPack>> published(PackId pack) const;
  Result<void> set_check(PackId pack, const PackCheck& check);

  // How often chunks have moved to another pack. Each time, all lists of holders are void.
  Result<std::int64_t> moves() const;
  // Nothing unless there is a valid list for the state with this root. Only the newest are kept.
  Result<std::optional<Holders>> holders_of(const Digest& root) const;
  // `moves` is from before the list was made.
  Result<void> set_holders(const Digest& root, const Holders& holders, std::int64_t moves);

  // For what is only found out again if a power failure loses it. Not within a transaction.
  Result<void> unsynced_transaction(const std::function<Result<void>()>& work);

  // A rebuilt index cannot tell what the packs have lost, until every checkpoint has been read.
  Result<bool> is_unverified() const;
  Result<void> set_unverified(bool unverified);

  // The chunks that failed their check and have not been stored again.
  Result<DigestSet> lost() const;
  Result<void> mark_lost(const Digest& id);
  Result<void> mark_found(const Digest& id);
  Result<void> mark_all_found(PackId pack);
  // Marks what lay beyond the first `size` bytes of a pack that has been cut or deleted.
  Result<void> mark_cut(PackId pack, std::uint64_t size);

 private:
  Index(sqlite_api::Database database, sqlite_api::Statement find);
  static Result<Index> on(sqlite_api::Database database);
  Result<void> note_move();

  sqlite_api::Database database_;
  sqlite_api::Statement find_;
};

}  // namespace agents::store
