#include "handlers/s3/handler.hpp"

#include <algorithm>

#include "agents/measurable.hpp"
#include "base/errors.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "handlers/isolation.hpp"
#include "handlers/live_diff.hpp"
#include "handlers/s3/capture.hpp"
#include "handlers/s3/clone.hpp"
#include "handlers/s3/compare.hpp"
#include "handlers/s3/diagnosis.hpp"
#include "handlers/s3/merge.hpp"
#include "handlers/s3/operations.hpp"
#include "handlers/s3/repair.hpp"
#include "handlers/s3/restore.hpp"
#include "handlers/s3/view.hpp"
#include "handlers/stream_writable.hpp"
#include "s3/bucket.hpp"
#include "tree/filter.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::s3 {
namespace {

// An earlier state only saves work, so one that cannot be read is no obstacle.
Objects objects_of(const Manifest* previous, ChunkStore& store) {
  if (previous == nullptr) return {};
  return load_snapshot(*previous, store).value_or(Snapshot()).objects;
}

// A removal takes the object of that key, or else the folder.
bool reaches(const handlers::Footprint& footprint, const Objects& before, const std::string& key) {
  return std::ranges::count(footprint.written, key) > 0 ||
         std::ranges::any_of(footprint.removed, [&](const std::string& path) {
           if (path.ends_with('/')) return key.starts_with(path);
           return find_key(before, path) != nullptr ? key == path : key.starts_with(path + "/");
         });
}

class S3Handler final : public ResourceHandler,
                        public StreamWritable,
                        public Cloneable,
                        public Rehearsable,
                        public Isolating,
                        public Measurable,
                        public Checkpointable,
                        public Viewable,
                        public Repairable,
                        public Diagnosable {
 public:
  explicit S3Handler(HandlerConfig config) : config_(std::move(config)) {}

  Result<Location> location() const override { return TRY(address()).location(); }

  Result<void> validate() override { return check_fields(config_.settings); }

  Result<std::string> test(const Context& context) override {
    const std::size_t count = TRY(list_children("", context)).size();
    return TRY(location()).text + " holds " + count_of(count, "item");
  }

  Result<Content> read(std::string_view path, const Context& context) override {
    return read_whole(*this, path, context);
  }

  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override {
    TRY(tree::HiddenPaths(config_.hidden).check(path));
    return read_object(*TRY(client()), path, sink, context);
  }

  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override {
    std::vector<std::string> names;
    for (Child& child : TRY(list_details(path, context))) names.push_back(std::move(child.name));
    return names;
  }

  Result<std::vector<Child>> list_details(std::string_view path, const Context& context) override {
    return list_folder(*TRY(client()), path, context);
  }

  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override {
    S3Handler other(config_);
    for (auto& [name, value] : TRY(TRY(address()).fields_for(other_location))) {
      other.config_.settings[name] = std::move(value);
    }
    return diff_with(other, options, context);
  }

  Result<DiffResult> diff_with(ResourceHandler& other, const DiffOptions& options,
                               const Context& context) override {
    return handlers::diff_live(*this, dynamic_cast<S3Handler&>(other),
                               {.excludes = {config_.excludes}}, config_, options.limits, context);
  }

  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override {
    TRY(check_saved(path, context));
    return write_object(*TRY(client()), path, source, config_.scratch, context);
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    TRY(check_saved(path, context));
    return remove_objects(*TRY(client()), path, context);
  }

  Result<Settings> place_clone(std::string_view id, const fs::path& /*folder*/) override {
    Settings fields =
        clone_fields(TRY(address()), value_of(config_.settings, "sandbox_bucket"), id);
    TRY(Profile::of(fields).and_then(Address::of));
    return fields;
  }

  Result<void> seed_clone(ResourceHandler& clone, const Manifest& state, const Job& job) override {
    const Snapshot snapshot = TRY(load_snapshot(state, job.store));
    const Address original = TRY(address());
    return copy_to_clone(original, snapshot.objects, *TRY(dynamic_cast<S3Handler&>(clone).client()),
                         job.context);
  }

  Result<void> remove_clone(const Context& context) override {
    return erase_clone(*TRY(client()), context);
  }

  Result<std::optional<ResourceChanges>> rehearse(const Change& change, const Manifest* previous,
                                                  const DiffLimits& limits,
                                                  const Job& job) override {
    Client& bucket = *TRY(client());
    return TRY(dry_run_change(bucket, change, objects_of(previous, job.store), config_.scratch,
                              limits, job));
  }

  Result<std::uint64_t> measure(const Scope& scope, const Context& context) override {
    const tree::Filter filter(scope);
    std::uint64_t total = 0;
    for (const Object& object :
         TRY(list_bucket(*TRY(client()), Depth::kAll, context)).value_or(Objects())) {
      if (object.is_captured() && !is_excluded(object.key, filter)) total += object.size;
    }
    return total;
  }

  Result<std::vector<Finding>> diagnose(const Scope& scope, const Context& context) override {
    return diagnose_prefix(*TRY(client()), scope, context);
  }

  Result<Manifest> capture(const Manifest* previous, const Job& job) override {
    Client& bucket = *TRY(client());
    return save_snapshot(TRY(capture_prefix(bucket, objects_of(previous, job.store), job)),
                         job.store);
  }

  std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) override {
    return s3::begin_repair(std::move(is_damaged), job);
  }

  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override {
    Snapshot earlier = TRY(load_snapshot(before, job.store));
    const Snapshot later = TRY(load_snapshot(after, job.store));
    TRY(adopt_equal_content(earlier.objects, later.objects, job));
    return compare_snapshots(earlier, later, limits, job);
  }

  Result<std::unique_ptr<ResourceHandler>> view(const Manifest& state,
                                                const SpareCloneSource& /*spare*/,
                                                const Job& job) override {
    return view_objects(state, config_.hidden, job);
  }

  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override {
    Snapshot first = TRY(load_snapshot(one, job.store));
    const Snapshot second = TRY(load_snapshot(other, job.store));
    TRY(adopt_equal_content(first.objects, second.objects, job));
    return are_equivalent(first, second, job.scope);
  }

  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override {
    TRY(client());
    return restore_to(TRY(load_snapshot(target, job.store)), client_, job);
  }

  Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job) override {
    return save_snapshot(TRY(merge_snapshots(TRY(load_snapshot(ours, job.store)), merge, job)),
                         job.store);
  }

  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override {
    TRY(client());
    Objects known = TRY(objects_to_trust(objects_of(job.latest, job.store), merge, job));
    return restore_to(merge, std::move(known), client_, job);
  }

  Result<std::optional<Transition>> isolate(const Change& change, std::string_view /*path*/,
                                            const Manifest& latest, const Job& job) override {
    const Objects before = TRY(load_snapshot(latest, job.store)).objects;
    handlers::Footprint footprint = handlers::follow_change(
        change, *this, [](std::string_view path, handlers::Access) { return std::string(path); });
    Snapshot after = TRY(capture_prefix(*TRY(client()), before, job));
    after.objects = with_objects_of(after.objects, before, [&](const std::string& key) {
      return reaches(footprint, before, key);
    });
    Manifest reached = TRY(save_snapshot(after, job.store));
    return Transition{latest, std::move(reached), std::move(footprint.failure)};
  }

  Result<Node> part_at(const Manifest& manifest, std::string_view path,
                       ChunkStore& store) override {
    return content_at(TRY(load_snapshot(manifest, store)).objects, path);
  }

  Result<void> check_covered(std::string_view path, const Scope& scope) override {
    covered_ = TRY(check_captured(*TRY(client()), path, scope));
    return {};
  }

 private:
  Result<Address> address() const {
    if (client_) return client_->address();
    return Profile::of(config_.settings).and_then(Address::of);
  }

  // A checkpoint may take long, and what is written meanwhile need not be in it.
  Result<void> check_saved(std::string_view path, const Context& context) {
    const std::optional<Objects> seen = std::exchange(covered_, std::nullopt);
    return seen ? check_as_seen(*TRY(client()), path, *seen, context) : Result<void>();
  }

  Result<Client*> client() {
    if (!client_) client_ = TRY(Client::create(config_.settings));
    return client_.get();
  }

  HandlerConfig config_;
  std::shared_ptr<Client> client_;
  std::optional<Objects> covered_;  // What the next change will replace, before its checkpoint.
};

}  // namespace

std::unique_ptr<ResourceHandler> make_handler(HandlerConfig config) {
  return std::make_unique<S3Handler>(std::move(config));
}

}  // namespace agents::s3
