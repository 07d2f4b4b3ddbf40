#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "remote/cache.hpp"
#include "remote/keyring.hpp"
#include "remote/layout.hpp"

namespace agents::remote {

// One place of a chunk. It is good until the next refresh.
struct Copy {
  const Pack::Entry* entry = nullptr;
  const Pack* pack = nullptr;
};

using Errors = std::map<std::string, Error, std::less<>>;

// What a remote held when it was last listed. The methods that read or write one object are safe
// to call from several threads at once.
class Repository {
 public:
  // `caches` is a private folder, with a subfolder for each remote. It contacts nothing.
  Repository(std::unique_ptr<Storage> storage, std::string passphrase,
             const std::filesystem::path& caches);
  Repository(const Repository&) = delete;
  Repository& operator=(const Repository&) = delete;
  // Saves the cache, if it can.
  ~Repository();

  [[nodiscard]] Storage& storage() const { return *storage_; }
  [[nodiscard]] Keyring& keys() { return keys_; }
  [[nodiscard]] const std::filesystem::path& cache_folder() const { return cache_folder_; }

  // Lists the records, and only then all that they may need. It says whether the packs are others
  // than before.
  Result<bool> refresh(const Context& context);
  // The same without the records.
  Result<bool> refresh_packs(const Context& context);
  // From now on everything is read from the remote.
  void forget_cache();

  // Packs.
  [[nodiscard]] const Listing& listed_packs() const { return listed_packs_; }
  // Those whose table can be read.
  [[nodiscard]] const auto& packs() const { return cache_.packs; }
  [[nodiscard]] const Errors& unreadable_packs() const { return unreadable_packs_; }
  [[nodiscard]] std::span<const Copy> copies(const Digest& id) const;
  // Whether a new record may rely on it.
  [[nodiscard]] bool is_dependable(const Pack& pack) const;
  void suspect(const std::string& pack);
  Result<PackBuilder> new_pack(Writer& writer, const Batch& batch) const;
  // Its chunks are among the copies after the next refresh. It gives the pack's size.
  Result<std::uint64_t> upload(PackBuilder& builder, const Context& context);

  // Records.
  struct Records {
    std::vector<catalog::Checkpoint> checkpoints;  // Oldest first, each once, and none removed.
    Errors damaged;                                // By the object's name.
  };
  Result<Records> read_records(const Context& context);
  // The names of the objects that hold it.
  Result<std::vector<std::string>> records_of(std::string_view checkpoint_id) const;
  // Whether it has a record that can be read.
  Result<bool> has_record(std::string_view checkpoint_id, const Context& context);
  Result<void> write_record(const catalog::Checkpoint& checkpoint, const Context& context);
  // Whether it was found complete, and nothing has gone since. It asks the remote nothing.
  Result<bool> is_whole(std::string_view checkpoint_id) const;
  void set_whole(const std::string& checkpoint_id);

  // Removals.
  [[nodiscard]] const std::map<std::string, Removal>& removals() const { return removals_; }
  // All of them in one.
  [[nodiscard]] const Removal& removed() const { return removed_; }
  [[nodiscard]] const Errors& unreadable_removals() const { return unreadable_removals_; }
  // Fails if one is unreadable, since nothing may be written then.
  Result<void> check_removals() const;
  // Gives its name.
  Result<std::string> write_removal(const Removal& removal, const Context& context);

  // Of packs, records and removals.
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }
  [[nodiscard]] std::uint64_t bytes_received() const { return bytes_received_; }
  void count_received(std::uint64_t bytes) { bytes_received_ += bytes; }

 private:
  // False if one has been replaced since it was listed.
  Result<bool> read_removals(const Context& context);
  Result<void> read_tables(const Context& context);
  void drop_stale(std::string_view folder, const Listing& listing);
  // Nothing if it is gone.
  Result<std::optional<std::string>> read_document(const std::string& name, std::uint64_t size,
                                                   std::size_t limit, const Context& context);
  Result<std::optional<catalog::Checkpoint>> read_record(const std::string& name,
                                                         const Context& context);
  Result<void> write_document(const std::string& name, std::string plain, const Context& context);

  std::unique_ptr<Storage> storage_;
  std::filesystem::path cache_folder_;
  Keyring keys_;
  std::mutex mutex_;  // For the cache, while several threads work.
  Cache cache_;
  bool cache_changed_ = false;
  Listing listed_records_;
  Listing listed_removals_;
  Listing listed_packs_;
  Errors unreadable_packs_;
  Errors unreadable_removals_;
  std::map<std::string, Removal> removals_;
  Removal removed_;
  std::vector<Copy> copies_;  // Sorted by id.
  std::atomic<std::uint64_t> bytes_sent_ = 0;
  std::atomic<std::uint64_t> bytes_received_ = 0;
};

}  // namespace agents::remote
