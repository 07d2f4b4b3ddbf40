#include "engines/sqlite/checkpoint/repair.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/lost_pages.hpp"
#include "engines/sqlite/checkpoint/stored_state.hpp"

namespace agents::engines::sqlite {
namespace {

// How many commits may lie between a state and its donor, in either direction.
constexpr std::int32_t kCommitsSearched = 5000;

class ImageRepair final : public Repair {
 public:
  ImageRepair(DamageTest is_damaged, const Job& job)
      : is_damaged_(std::move(is_damaged)), job_(job), lost_pages_(is_damaged_, job) {}

  Result<std::vector<std::string>> damaged_parts(const Manifest& state) override {
    const Snapshot snapshot = TRY(load_snapshot(state, job_.store));
    std::vector<std::string> parts;
    if (snapshot.condition != Condition::kPresent) return parts;
    const auto traced = trace(snapshot, parts);
    // The database was malformed when it was captured.
    if (!traced && traced.error().code == ErrorCode::kEngine) return std::vector<std::string>();
    TRY(traced);
    std::ranges::sort(parts);
    if (parts.empty()) parts.emplace_back("pages that no table uses");
    return parts;
  }

  // The first chunk leads to all others, and every commit counts itself in it. Often the donor's
  // differs by nothing else.
  Result<Manifest> salvage(const Manifest& state, const Manifest& donor) override {
    const store::Blob image = TRY(load_snapshot(state, job_.store)).image();
    if (image.chunks.empty() || !is_damaged_(image.chunks.front()) ||
        !attempts_.emplace(image.chunks.front(), donor.root).second) {
      return state;
    }
    const store::Blob other = TRY(load_snapshot(donor, job_.store)).image();
    if (other.chunks.empty()) return state;
    std::string bytes = TRY(job_.store.get(other.chunks.front()));
    const Header header(bytes);
    const auto page_count = static_cast<PageNumber>(image.size / header.page_size());
    for (std::int32_t commits = -kCommitsSearched; commits <= kCommitsSearched; ++commits) {
      bytes.replace(0, Header::kSize, header.after_commits(commits, page_count).bytes());
      if (Fingerprint::of(bytes) == image.fingerprints.front()) TRY(job_.store.put(bytes));
    }
    return state;
  }

 private:
  Result<void> trace(const Snapshot& snapshot, std::vector<std::string>& parts) {
    const StoredState state = TRY(StoredState::open(snapshot, job_));
    std::vector<PageNumber> roots;
    for (const SchemaEntry& entry : state.entries) {
      if (entry.root != 0) roots.push_back(entry.root);
    }
    const std::set<PageNumber> damaged = TRY(lost_pages_.trace(state.image, state.header, roots));
    for (const SchemaEntry& entry : state.entries) {
      if (!damaged.contains(entry.root)) continue;
      parts.push_back(entry.type == "index" ? "index " + entry.name : entry.name);
    }
    return {};
  }

  DamageTest is_damaged_;
  Job job_;
  LostPages lost_pages_;
  std::set<std::pair<Digest, Digest>> attempts_;  // Each a first chunk, and a donor.
};

}  // namespace

std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) {
  return std::make_unique<ImageRepair>(std::move(is_damaged), job);
}

}  // namespace agents::engines::sqlite
