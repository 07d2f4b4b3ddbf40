#pragma once

#include <string>

#include "agents/cloneable.hpp"
#include "agents/diagnosis.hpp"
#include "agents/measurable.hpp"
#include "agents/repairable.hpp"
#include "agents/viewable.hpp"
#include "handlers/container/capture.hpp"
#include "handlers/container/files.hpp"
#include "handlers/stream_writable.hpp"

namespace agents::handlers {

// Serves the types `container.docker` and `container.podman`: the files of a container. A
// relative path starts at its root.
class ContainerHandler final : public ResourceHandler,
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
  enum class Engine { kDocker, kPodman };

  ContainerHandler(Engine engine, HandlerConfig config)
      : engine_(engine), config_(std::move(config)) {}

  Result<Location> location() const override;
  Result<void> validate() override;
  Result<std::string> test(const Context& context) override;
  Result<Content> read(std::string_view path, const Context& context) override;
  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override;
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override;
  Result<std::vector<Child>> list_details(std::string_view path, const Context& context) override;
  // `other_location` is another container's name or id.
  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override;
  Result<DiffResult> diff_with(ResourceHandler& other, const DiffOptions& options,
                               const Context& context) override;

  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override;
  Result<DeleteResult> remove(std::string_view path, const Context& context) override;

  Result<Settings> place_clone(std::string_view id, const fs::path& folder) override;
  Result<void> seed_clone(ResourceHandler& clone, const Manifest& state, const Job& job) override;
  Result<void> remove_clone(const Context& context) override;
  Result<std::optional<ResourceChanges>> rehearse(const Change& change, const Manifest* previous,
                                                  const DiffLimits& limits,
                                                  const Job& job) override;

  Result<std::uint64_t> measure(const Scope& scope, const Context& context) override;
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
  Result<std::optional<Transition>> isolate(const Change& change, std::string_view path,
                                            const Manifest& latest, const Job& job) override;
  Result<Node> part_at(const Manifest& manifest, std::string_view path, ChunkStore& store) override;
  Result<void> check_covered(std::string_view path, const Scope& scope) override;

 private:
  Result<container::Root> root() const;
  // Fails unless the container is running.
  Result<container::Files> files(const Context& context) const;

  Engine engine_;
  HandlerConfig config_;
};

}  // namespace agents::handlers
