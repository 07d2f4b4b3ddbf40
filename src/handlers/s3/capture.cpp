#include "handlers/s3/capture.hpp"

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "handlers/s3/clone.hpp"
#include "s3/bucket.hpp"
#include "s3/inspection.hpp"
#include "tree/content.hpp"

namespace agents::s3 {
namespace {

constexpr int kAttempts = 3;

using Outcome = Result<std::optional<Object>>;  // Nothing if the object has gone.

// The object may have changed since it was listed.
void take_stamp(const Object& listed, Object& object) {
  if (object.has_etag_of(listed) && object.tags_are_known && object.tags == listed.tags) {
    object.stamp = listed.stamp;
  }
}

Outcome fetch_once(Client& client, const Object& listed, const Job& job) {
  std::optional<Download> download = TRY(begin_download(client, listed.key, job.context));
  if (!download) return std::nullopt;
  Object& object = download->object;
  if (!listed.etag.empty() && object.etag == listed.etag && object.size != listed.size) {
    object.omission = "altered by the store on the way, so not covered";
  }
  if (!object.is_captured()) {
    Object omitted = listed;
    omitted.omission = std::move(object.omission);
    return omitted;
  }
  object.content = TRY(store_content(download->bytes, job));
  take_stamp(listed, object);
  return std::move(object);
}

Outcome fetch(Client& client, const Object& listed, const Job& job) {
  for (int attempt = 1;; ++attempt) {
    Outcome fetched = fetch_once(client, listed, job);
    if (fetched || fetched.error().code != ErrorCode::kConflict || attempt == kAttempts) {
      return fetched;
    }
  }
}

// It has the same bytes, but perhaps other metadata or tags.
Outcome refresh(Client& client, const Object& listed, const Object& earlier, const Job& job) {
  std::optional<Object> object = TRY(find_object(client, listed.key, job.context));
  if (!object || !object->is_captured() || !object->has_etag_of(earlier)) {
    return fetch(client, listed, job);
  }
  take_stamp(listed, *object);
  object->content = earlier.content;
  job.context.advance(object->size);
  return object;
}

struct Errand {
  std::size_t index = 0;
  const Object* earlier = nullptr;  // If it has the same ETag, and its content is stored.
};

const Object* with_same_content(const Object& listed, const Objects& previous, ChunkStore& store) {
  const Object* earlier = find_key(previous, listed.key);
  const bool usable = earlier != nullptr && earlier->is_captured() &&
                      earlier->has_etag_of(listed) &&
                      !tree::is_content_lost(as_file(*earlier), store);
  return usable ? earlier : nullptr;
}

}  // namespace

Result<Objects> capture_objects(Client& client, Objects listed, const Objects& previous,
                                const Job& job) {
  const tree::Filter filter(job.scope);
  std::erase_if(listed, [&](const Object& each) { return is_excluded(each.key, filter); });
  std::vector<Errand> errands;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (!listed[i].is_captured()) continue;
    const Object* earlier = with_same_content(listed[i], previous, job.store);
    if (earlier != nullptr && !earlier->stamp.empty() && earlier->stamp == listed[i].stamp) {
      listed[i] = *earlier;
      job.context.advance(earlier->size);
    } else {
      errands.push_back({i, earlier});
    }
  }

  std::vector<std::optional<Object>> captured(std::make_move_iterator(listed.begin()),
                                              std::make_move_iterator(listed.end()));
  TRY(parallel_requests(errands.size(), [&](std::size_t i) -> Result<void> {
    const auto [index, earlier] = errands[i];
    std::optional<Object>& object = captured[index];
    object = TRY(earlier != nullptr ? refresh(client, *object, *earlier, job)
                                    : fetch(client, *object, job));
    return {};
  }));
  listed.clear();
  for (std::optional<Object>& object : captured) {
    if (object) listed.push_back(std::move(*object));
  }
  return listed;
}

Result<Snapshot> capture_prefix(Client& client, const Objects& previous, const Job& job) {
  std::optional<Objects> listed = TRY(list_bucket(client, Depth::kStamped, job.context));
  if (!listed) return Snapshot{.condition = Condition::kAbsent};
  return Snapshot{.objects = TRY(capture_objects(client, std::move(*listed), previous, job)),
                  .is_of_clone = is_clone(client.address())};
}

}  // namespace agents::s3
