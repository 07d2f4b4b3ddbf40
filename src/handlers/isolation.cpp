#include "handlers/isolation.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "handlers/stream_writable.hpp"
#include "tree/merge/merge.hpp"

namespace agents::handlers {
namespace {

class Follower final : public StreamWritable {
 public:
  Follower(Writable& resource, const Locate& locate, Footprint& footprint)
      : resource_(resource), locate_(locate), footprint_(footprint) {}

  // Where a link leads may be known only once the write has brought a container up.
  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    auto result = resource_.write_from(path, source, context);
    note(locate_(path, Access::kWrite), result.has_value(), footprint_.written);
    return result;
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    auto place = locate_(path, Access::kRemove);
    auto result = resource_.remove(path, context);
    note(std::move(place), result.has_value(), footprint_.removed);
    return result;
  }

 private:
  void note(Result<std::string> place, bool succeeded, std::vector<std::string>& paths) {
    if (place) {
      paths.push_back(std::move(*place));
    } else if (succeeded) {
      footprint_.is_complete = false;
    }
  }

  Writable& resource_;
  const Locate& locate_;
  Footprint& footprint_;
};

}  // namespace

Footprint follow_change(const Change& change, Writable& resource, const Locate& locate) {
  Footprint footprint;
  Follower follower(resource, locate, footprint);
  if (auto done = change(follower); !done) footprint.failure = std::move(done.error());
  return footprint;
}

Result<std::optional<Transition>> tree_transition(Footprint footprint, Checkpointable& resource,
                                                  const Manifest& latest, const Job& job) {
  Manifest after = TRY(resource.capture(&latest, job));
  if (footprint.is_complete) {
    std::ranges::move(footprint.removed, std::back_inserter(footprint.written));
    after = TRY(tree::with_changes_at(std::move(footprint.written), latest, after, job));
  }
  return Transition{latest, std::move(after), std::move(footprint.failure)};
}

}  // namespace agents::handlers
