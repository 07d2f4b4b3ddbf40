#include "handlers/s3/restore.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "handlers/s3/capture.hpp"
#include "handlers/s3/merge.hpp"
#include "s3/bucket.hpp"
#include "s3/inspection.hpp"
#include "s3/rights.hpp"
#include "s3/tags.hpp"
#include "store/reachability.hpp"
#include "tree/capture/omissions.hpp"

namespace agents::s3 {
namespace {

using Step = Counterparts<Object>;  // From what is there to what the target has.

constexpr const char* kOutOfReach = "not covered, so not restored";
constexpr const char* kMadeAnew = "the bucket is made anew, without its policy and other settings";

bool is_possible(const Step& step) {
  return (step.before == nullptr || step.before->is_captured()) &&
         (step.after == nullptr || step.after->is_captured());
}

// Whether the headers just fetched are those of a captured object. Null is absent.
bool is_still(const std::optional<Object>& found, const Object* captured) {
  if (!found || captured == nullptr) return !found && captured == nullptr;
  return found->is_captured() && found->etag == captured->etag && found->size == captured->size &&
         found->has_metadata_of(*captured) && found->has_tags_of(*captured);
}

bool changes_only_tags(const Step& step) {
  return step.before != nullptr && step.before->content == step.after->content &&
         step.before->has_metadata_of(*step.after);
}

std::string_view key_of(const Step& step) {
  return step.either().key;
}

// The steps whose keys name a folder above `key`, or lie in a folder of its name.
std::vector<const Step*> steps_in_the_way(const std::vector<Step>& steps, const std::string& key) {
  std::vector<const Step*> found;
  for (auto slash = key.find('/'); slash != std::string::npos; slash = key.find('/', slash + 1)) {
    const std::string_view above = std::string_view(key).substr(0, slash);
    for (const Step& step : std::ranges::equal_range(steps, above, {}, key_of)) {
      found.push_back(&step);
    }
  }
  const std::string folder = key + "/";
  for (auto below = std::ranges::lower_bound(steps, std::string_view(folder), {}, key_of);
       below != steps.end() && key_of(*below).starts_with(folder); ++below) {
    found.push_back(&*below);
  }
  return found;
}

Failure changed_meanwhile(const std::string& key) {
  return fail(ErrorCode::kConflict, quote(key) + " has just been changed", {},
              "stop the program that writes it, and try again");
}

class BucketRestore final : public Restore {
 public:
  BucketRestore(Snapshot target, std::shared_ptr<Client> client, const Job& job,
                Merge* merge = nullptr)
      : target_(std::move(target)), client_(std::move(client)), job_(job), merge_(merge) {}

  // Only content that the target has too is taken on trust, and check() reads that back.
  Result<Manifest> capture() override {
    present_ = TRY(capture_prefix(*client_, target_.objects, job_));
    if (merge_ != nullptr) target_ = TRY(merge_snapshots(present_, *merge_, job_));
    TRY(adopt_equal_content(target_.objects, present_.objects, job_));
    for (const Step& step : differences(present_.objects, target_.objects, job_.scope)) {
      if (is_possible(step)) (step.after == nullptr ? removals_ : uploads_).push_back(step);
    }
    return save_snapshot(present_, job_.store);
  }

  Result<void> check() override {
    Node needed;
    for (const Step& step : uploads_) tree::add_link(as_file(*step.after), needed);
    TRY(store::check_links(needed, job_));
    const auto first = std::ranges::find_if_not(uploads_, changes_only_tags);
    if (first == uploads_.end() || present_.condition == Condition::kAbsent) return {};
    return check_may_upload(*client_, *first->after, job_.context);
  }

  Result<std::optional<Manifest>> goal() const override {
    if (merge_ == nullptr) return std::nullopt;
    return TRY(save_snapshot(target_, job_.store));
  }

  Result<void> rehearse() override {
    tree::Omissions shortfalls;
    for (const Step& step : differences(present_.objects, target_.objects, job_.scope)) {
      if (!is_possible(step)) shortfalls.add(step.either().key, kOutOfReach);
    }
    warnings_ = shortfalls.describe();
    if (present_.condition == Condition::kAbsent && target_.condition == Condition::kPresent) {
      warnings_.emplace_back(kMadeAnew);
    }
    const auto retagged = std::ranges::find_if(uploads_, [](const Step& step) {
      return changes_only_tags(step) && !step.after->tags.empty();
    });
    if (retagged != uploads_.end())
      TRY(check_may_tag(*client_, retagged->after->key, job_.context));
    if (removals_.empty()) return {};
    return check_may_delete(*client_, removals_.front().before->key, job_.context);
  }

  Result<Manifest> apply() override {
    if (present_.condition != target_.condition && target_.condition == Condition::kPresent) {
      TRY(noted(create_bucket(*client_, job_.context)));
      warnings_.emplace_back(kMadeAnew);
    }
    const Objects uploaded = TRY(put_all_back());
    TRY(parallel_requests(removals_.size(), [&](std::size_t i) { return remove(removals_[i]); }));
    if (present_.condition != target_.condition && target_.condition == Condition::kAbsent) {
      TRY(remove_bucket());
    }
    return verify(uploaded);
  }

  bool has_written() const override { return written_; }
  std::vector<std::string> warnings() const override { return warnings_; }

 private:
  // A request that failed may have had its effect all the same, unless it was not allowed.
  template <class T>
  Result<T> noted(Result<T> outcome) {
    if (outcome || outcome.error().code != ErrorCode::kPermissionDenied) written_ = true;
    return outcome;
  }

  // Not every store honours a request's conditions, so each object is also looked at just before.
  Result<void> remove(const Step& step) {
    const std::string& key = step.before->key;
    const std::optional<Object> found = TRY(find_object(*client_, key, job_.context));
    if (!found) return {};
    if (!is_still(found, step.before)) return changed_meanwhile(key);
    return noted(delete_object(*client_, key, conditions_for(step.before), job_.context));
  }

  // Some stores cannot hold both "a" and "a/b". Only if one of them refuses an upload, and has
  // taken all others, does anything go before its replacement is there.
  Result<Objects> put_all_back() {
    Objects uploaded(uploads_.size());
    std::vector<std::vector<const Step*>> obstacles(uploads_.size());
    TRY(parallel_requests(uploads_.size(), [&](std::size_t i) -> Result<void> {
      Result<Object> object = put_back(uploads_[i]);
      if (!object && uploads_[i].before == nullptr &&
          (object.error().code == ErrorCode::kInvalidArgument ||
           object.error().code == ErrorCode::kConflict)) {
        obstacles[i] = steps_in_the_way(removals_, uploads_[i].after->key);
      }
      if (obstacles[i].empty()) uploaded[i] = TRY(std::move(object));
      return {};
    }));
    TRY(parallel_requests(uploads_.size(), [&](std::size_t i) -> Result<void> {
      if (obstacles[i].empty()) return {};
      for (const Step* obstacle : obstacles[i]) TRY(remove(*obstacle));
      uploaded[i] = TRY(put_back(uploads_[i]));
      return {};
    }));
    return uploaded;
  }

  // Returns the object as it now is, without a stamp; or with an omission, if it cannot be written.
  Result<Object> put_back(const Step& step) {
    Object object = *step.after;
    object.stamp.clear();
    const std::optional<Object> found = TRY(find_object(*client_, object.key, job_.context));
    if (found && found->has_etag_of(object) && is_still(found, &object)) return object;
    if (!is_still(found, step.before)) return changed_meanwhile(object.key);
    if (found && changes_only_tags(step)) {
      TRY(noted(write_tags(*client_, object.key, object.tags, job_.context)));
      object.etag = found->etag;
      return object;
    }
    if (found && !object.tags_are_known && object.tags.empty()) object.tags = found->tags;
    const Bytes bytes = TRY(stored_content(object, job_.store));
    auto etag = noted(upload(*client_, object, bytes, conditions_for(step.before), job_.context));
    if (etag) {
      object.etag = std::move(*etag);
      return object;
    }
    if (lacks_its_kms_key(object, etag.error())) {
      return Object{.key = object.key, .omission = "its KMS key cannot be used, so not restored"};
    }
    // If the answer to an upload was lost, its repetition finds the work done.
    if (etag.error().code == ErrorCode::kConflict || etag.error().code == ErrorCode::kNotFound) {
      Objects now = TRY(capture_objects(*client_, {{.key = object.key}}, {}, job_));
      TRY(adopt_equal_content(now, {object}, job_));
      if (is_same(find_key(now, object.key), &object)) return now.front();
    }
    return Failure(std::move(etag.error()));
  }

  Result<void> remove_bucket() {
    if (TRY(may_have_settings(*client_, job_.context))) {
      warnings_.emplace_back("the bucket stays, as no checkpoint holds its settings");
    } else if (!TRY(noted(delete_bucket(*client_, job_.context)))) {
      warnings_.emplace_back("the bucket stays, as it holds more than was captured");
    }
    return {};
  }

  // The store has checked each upload against its SHA-256, so an unchanged ETag proves the bytes.
  Result<Manifest> verify(const Objects& uploaded) {
    Objects known;
    for (const auto& pair : pair_up(present_.objects, uploaded, &Object::key)) {
      known.push_back(pair.either());
    }
    Snapshot reached = TRY(capture_prefix(*client_, known, job_));
    // What others write beside a merge is not its doing.
    if (merge_ != nullptr) {
      reached.objects = with_objects_of(reached.objects, present_.objects,
                                        std::bind_front(&BucketRestore::was_planned, this));
    }
    TRY(adopt_equal_content(target_.objects, reached.objects, job_));
    tree::Omissions shortfalls;
    for (const Step& left : differences(reached.objects, target_.objects, job_.scope)) {
      const std::string& key = left.either().key;
      const Object* put = find_key(uploaded, key);
      if (put != nullptr && !put->is_captured()) {
        shortfalls.add(key, put->omission);
      } else if (!is_possible(left)) {
        shortfalls.add(key, kOutOfReach);
      } else if (!was_planned(key)) {
        shortfalls.add(key, "changed meanwhile, and left so");
      } else if (left.before != nullptr && left.after != nullptr &&
                 left.before->content == left.after->content) {
        shortfalls.add(key, "the store has given it other metadata or tags");
      } else {
        return fail(ErrorCode::kConflict, quote(key) + " is not as it was restored",
                    "another program has changed it, or the store does not list it",
                    "stop the program that writes it");
      }
    }
    std::ranges::move(shortfalls.describe(), std::back_inserter(warnings_));
    return save_snapshot(reached, job_.store);
  }

  bool was_planned(std::string_view key) const {
    return std::ranges::binary_search(removals_, key, {}, key_of) ||
           std::ranges::binary_search(uploads_, key, {}, key_of);
  }

  Snapshot target_;
  Snapshot present_;
  std::shared_ptr<Client> client_;
  Job job_;
  Merge* merge_;  // Null in a plain restore. Otherwise the capture replaces the target.
  std::vector<Step> removals_;
  std::vector<Step> uploads_;
  std::vector<std::string> warnings_;
  std::atomic<bool> written_ = false;
};

}  // namespace

std::unique_ptr<Restore> restore_to(Snapshot target, std::shared_ptr<Client> client,
                                    const Job& job) {
  return std::make_unique<BucketRestore>(std::move(target), std::move(client), job);
}

std::unique_ptr<Restore> restore_to(Merge& merge, Objects known, std::shared_ptr<Client> client,
                                    const Job& job) {
  return std::make_unique<BucketRestore>(Snapshot{.objects = std::move(known)}, std::move(client),
                                         job, &merge);
}

}  // namespace agents::s3
