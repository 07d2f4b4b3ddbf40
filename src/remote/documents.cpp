// A repository's records and removals.

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "remote/repository.hpp"

namespace agents::remote {
namespace {

constexpr std::size_t kOverhead = kTagSize + kLabelSize;

// They are all held in memory. One that is too large by itself is never read.
Result<void> check_total(const Listing& listing, std::size_t limit_of_one) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20U;
  std::uint64_t total = 0;
  for (const auto& [name, size] : listing) total += size > limit_of_one ? 0 : size;
  if (total <= kMostBytes) return {};
  return fail(ErrorCode::kUnsupported, "the remote's history is too long",
              "its records take more than " + human_size(kMostBytes), "push to a new remote");
}

}  // namespace

void Repository::drop_stale(std::string_view folder, const Listing& listing) {
  const auto is_stale = [&](const auto& known) {
    if (!known.first.starts_with(folder)) return false;
    const auto listed = listing.find(known.first);
    return listed == listing.end() || listed->second != known.second.size() + kOverhead;
  };
  if (std::erase_if(cache_.documents, is_stale) > 0) cache_changed_ = true;
}

Result<std::optional<std::string>> Repository::read_document(const std::string& name,
                                                             std::uint64_t size, std::size_t limit,
                                                             const Context& context) {
  std::unique_lock lock(mutex_);
  if (const auto known = cache_.documents.find(name); known != cache_.documents.end()) {
    return known->second;
  }
  lock.unlock();
  if (size > limit) return damaged_object(name, "it is larger than " + human_size(limit));
  const std::optional<std::string> object = TRY(storage_->get(name, 0, size, context));
  if (!object) return std::nullopt;
  bytes_received_ += object->size();
  std::string plain = TRY(keys_.decrypt(name, *object));
  lock.lock();
  cache_changed_ = true;
  return cache_.documents[name] = std::move(plain);
}

Result<void> Repository::write_document(const std::string& name, std::string plain,
                                        const Context& context) {
  TRY(storage_->put(name, TRY(keys_.encrypt(name, plain)), context));
  bytes_sent_ += plain.size() + kOverhead;
  const std::scoped_lock lock(mutex_);
  cache_.documents[name] = std::move(plain);
  cache_changed_ = true;
  return {};
}

Result<std::optional<catalog::Checkpoint>> Repository::read_record(const std::string& name,
                                                                   const Context& context) {
  const auto plain = TRY(read_document(name, listed_records_.at(name), kMaxRecordSize, context));
  if (!plain) return std::nullopt;
  auto checkpoint = decode_checkpoint(*plain);
  if (!checkpoint) return damaged_object(name, "it is not a valid record of a checkpoint");
  if (std::ranges::count(TRY(keys_.record_names(checkpoint->id)), name) == 0) {
    return damaged_object(name, "it is the record of another checkpoint");
  }
  return std::move(*checkpoint);
}

Result<Repository::Records> Repository::read_records(const Context& context) {
  TRY(check_total(listed_records_, kMaxRecordSize));
  std::vector<const std::string*> names;
  names.reserve(listed_records_.size());
  for (const auto& [name, size] : listed_records_) names.push_back(&name);
  Records records;
  Names ids;
  TRY(parallel_requests(names.size(), [&](std::size_t i) -> Result<void> {
    auto read = read_record(*names[i], context);
    if (!read && read.error().code != ErrorCode::kDamaged) return Failure(read.error());
    const std::scoped_lock lock(mutex_);
    if (!read) {
      records.damaged[*names[i]] = read.error();
    } else if (*read && !removed_.checkpoints.contains((*read)->id) &&
               ids.insert((*read)->id).second) {
      records.checkpoints.push_back(std::move(**read));
    }
    return {};
  }));
  std::ranges::sort(records.checkpoints, {}, [](const catalog::Checkpoint& each) {
    return std::tie(each.created_ms, each.sequence, each.id);
  });
  return records;
}

Result<std::vector<std::string>> Repository::records_of(std::string_view checkpoint_id) const {
  std::vector<std::string> names = TRY(keys_.record_names(checkpoint_id));
  std::erase_if(names, [&](const std::string& name) { return !listed_records_.contains(name); });
  return names;
}

Result<bool> Repository::has_record(std::string_view checkpoint_id, const Context& context) {
  for (const std::string& name : TRY(records_of(checkpoint_id))) {
    const auto read = read_record(name, context);
    if (!read && read.error().code != ErrorCode::kDamaged) return Failure(read.error());
    if (read && *read) return true;
  }
  return false;
}

Result<void> Repository::write_record(const catalog::Checkpoint& checkpoint,
                                      const Context& context) {
  std::vector<std::string> names = TRY(records_of(checkpoint.id));  // A damaged one is replaced.
  if (names.empty()) names = TRY(keys_.record_names(checkpoint.id));
  return write_document(names.at(0), encode_checkpoint(checkpoint), context);
}

Result<bool> Repository::is_whole(std::string_view checkpoint_id) const {
  if (!cache_.whole.contains(checkpoint_id)) return false;
  return std::ranges::any_of(TRY(records_of(checkpoint_id)), [&](const std::string& name) {
    return cache_.documents.contains(name);
  });
}

void Repository::set_whole(const std::string& checkpoint_id) {
  cache_.whole.insert(checkpoint_id);
  cache_changed_ = true;
}

Result<bool> Repository::read_removals(const Context& context) {
  TRY(check_total(listed_removals_, kMaxRemovalSize));
  drop_stale(kRemovals, listed_removals_);
  removals_.clear();
  unreadable_removals_.clear();
  removed_ = {};
  for (const auto& [name, size] : listed_removals_) {
    const auto plain = read_document(name, size, kMaxRemovalSize, context);
    if (!plain && plain.error().code != ErrorCode::kDamaged) return Failure(plain.error());
    if (plain && !*plain) return false;
    if (!plain) {
      unreadable_removals_[name] = plain.error();
    } else if (auto removal = decode_removal(**plain)) {
      removed_.checkpoints.insert(removal->checkpoints.begin(), removal->checkpoints.end());
      removed_.retired.insert(removal->retired.begin(), removal->retired.end());
      removals_[name] = std::move(*removal);
    } else {
      unreadable_removals_[name] = damaged_object(name, "it is not a list of removals").value();
    }
  }
  return true;
}

Result<void> Repository::check_removals() const {
  if (unreadable_removals_.empty()) return {};
  return Failure(advised(unreadable_removals_.begin()->second,
                         "it only lists what gc has removed: delete it while no gc is running"));
}

Result<std::string> Repository::write_removal(const Removal& removal, const Context& context) {
  std::string name = name_after(listed_removals_);
  std::string plain = encode_removal(removal);
  if (plain.size() + kOverhead > kMaxRemovalSize) {
    return fail(ErrorCode::kUnsupported, "too many checkpoints have been removed from the remote",
                {}, "push to a new remote");
  }
  TRY(write_document(name, std::move(plain), context));
  listed_removals_[name] = 0;
  return name;
}

}  // namespace agents::remote
