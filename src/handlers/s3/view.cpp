#include "handlers/s3/view.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "handlers/s3/snapshot.hpp"
#include "handlers/view.hpp"
#include "tree/content.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::s3 {
namespace {

class BucketView final : public handlers::View {
 public:
  BucketView(Objects objects, const std::vector<std::string>& hidden, const Job& job)
      : objects_(std::move(objects)), hidden_(hidden), job_(job) {}

  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& /*context*/) override {
    if (names_the_top(path)) {
      return fail(ErrorCode::kInvalidArgument, "nothing inside the resource was named", {},
                  "give an object's key" + see(Action::kList));
    }
    TRY(hidden_.check(path));
    const Object* object = find_key(objects_, path);
    if (object == nullptr) return not_held(path);
    if (!object->is_captured()) return handlers::left_out_then(path, "it is " + object->omission);
    return tree::stream_content(as_file(*object), sink, job_);
  }

  Result<std::vector<Child>> list_details(std::string_view path,
                                          const Context& /*context*/) override {
    std::string folder(names_the_top(path) ? "" : path);
    if (!folder.empty() && !folder.ends_with('/')) folder += '/';
    const auto first = std::ranges::lower_bound(objects_, folder, {}, &Object::key);
    const auto last = std::partition_point(
        first, objects_.end(), [&](const Object& each) { return each.key.starts_with(folder); });
    if (first == last && !folder.empty()) {
      const Object* object = find_key(objects_, path);
      if (object == nullptr) return not_held(path);
      return std::vector<Child>{
          {.name = std::string(split(path, '/').back()), .size = object->size}};
    }
    std::vector<Child> children;
    for (const Object& object : std::ranges::subrange(first, last)) {
      Child child{object.key.substr(folder.size())};
      if (const std::size_t slash = child.name.find('/'); slash != std::string::npos) {
        child = {child.name.substr(0, slash + 1), true};
      } else {
        child.size = object.size;
      }
      if (child.name.empty() || (!children.empty() && children.back().name == child.name)) continue;
      children.push_back(std::move(child));
    }
    return children;
  }

 private:
  static bool names_the_top(std::string_view path) {
    return path.empty() || path == "." || path == "/";
  }

  Failure not_held(std::string_view key) const {
    if (is_excluded(key, tree::Filter(job_.scope))) {
      return handlers::left_out_then(key, "it is excluded");
    }
    return handlers::absent_then(quote(key));
  }

  Objects objects_;
  tree::HiddenPaths hidden_;
  const Job& job_;
};

}  // namespace

Result<std::unique_ptr<ResourceHandler>> view_objects(const Manifest& state,
                                                      const std::vector<std::string>& hidden,
                                                      const Job& job) {
  Snapshot snapshot = TRY(load_snapshot(state, job.store));
  if (snapshot.condition == Condition::kAbsent) return handlers::absent_then("the bucket");
  return std::make_unique<BucketView>(std::move(snapshot.objects), hidden, job);
}

}  // namespace agents::s3
