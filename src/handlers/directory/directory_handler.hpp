#pragma once

#include "agents/checkpointable.hpp"
#include "agents/cloneable.hpp"
#include "agents/diagnosis.hpp"
#include "agents/handler.hpp"
#include "agents/repairable.hpp"
#include "agents/viewable.hpp"
#include "handlers/directory/confined_path.hpp"
#include "handlers/stream_writable.hpp"
#include "tree/hidden_paths.hpp"

namespace agents::handlers {

// Serves the types `directory` and `file`. A file resource is its own only child: operations take
// its name, and read and write take an empty path too.
class DirectoryHandler final : public ResourceHandler,
                               public StreamWritable,
                               public Cloneable,
                               public Rehearsable,
                               public Isolating,
                               public Checkpointable,
                               public Viewable,
                               public Repairable,
                               public Diagnosable {
 public:
  enum class Shape { kFolder, kOneFile };

  // `alias` is where a container sees the folder. The paths of a selection may start with it.
  DirectoryHandler(Shape shape, HandlerConfig config, fs::path alias = {})
      : shape_(shape), config_(std::move(config)), alias_(std::move(alias)) {}

  Result<Location> location() const override;
  Result<void> validate() override;
  Result<std::string> test(const Context& context) override;
  Result<Content> read(std::string_view path, const Context& context) override;
  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override;
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override;
  Result<std::vector<Child>> list_details(std::string_view path, const Context& context) override;
  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override;

  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override;
  Result<DeleteResult> remove(std::string_view path, const Context& context) override;

  Result<Settings> place_clone(std::string_view id, const fs::path& folder) override;
  Result<void> seed_clone(ResourceHandler& clone, const Manifest& state, const Job& job) override;
  Result<std::optional<ResourceChanges>> rehearse(const Change& change, const Manifest* previous,
                                                  const DiffLimits& limits,
                                                  const Job& job) override;

  Result<std::vector<Finding>> diagnose(const Scope& scope, const Context& context) override;
  Result<Manifest> capture(const Manifest* previous, const Job& job) override;
  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override;
  Result<std::unique_ptr<ResourceHandler>> view(const Manifest& state,
                                                const SpareCloneSource& spare,
                                                const Job& job) override;
  std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) override;
  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override;
  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override;
  Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job) override;
  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override;
  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override;
  Result<std::optional<Transition>> isolate(const Change& change, std::string_view path,
                                            const Manifest& latest, const Job& job) override;
  Result<Node> part_at(const Manifest& manifest, std::string_view path, ChunkStore& store) override;
  Result<void> check_covered(std::string_view path, const Scope& scope) override;

  // What a write or a removal of `path` would act on.
  Result<ConfinedPath> to_write(std::string_view path) const;
  Result<ConfinedPath> to_remove(std::string_view path) const;

 private:
  Result<fs::path> root() const;
  Result<ConfinedPath> resolve(std::string_view path, Use use) const;
  Result<std::vector<ConfinedPath>> endangered_by(std::string_view path) const;

  Shape shape_;
  HandlerConfig config_;
  fs::path alias_;
  tree::HiddenPaths hidden_{config_.hidden};
};

}  // namespace agents::handlers
