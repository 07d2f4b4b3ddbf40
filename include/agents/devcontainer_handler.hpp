#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agents/cloneable.hpp"
#include "agents/diagnosis.hpp"
#include "agents/repairable.hpp"
#include "agents/viewable.hpp"

namespace agents {

// The handler of `container.devcontainer`. Files are read and changed with `devcontainer exec`,
// which brings the container up if there is none. A relative path starts at the workspace folder.
// Checkpoints, diffs and clones work on that folder on this machine, and need no container.
class DevcontainerHandler : public ResourceHandler,
                            public Writable,
                            public Cloneable,
                            public Rehearsable,
                            public Isolating,
                            public Checkpointable,
                            public Viewable,
                            public Repairable,
                            public Diagnosable {
 public:
  explicit DevcontainerHandler(HandlerConfig config) : config_(std::move(config)) {}

  [[nodiscard]] Result<Location> location() const override;
  Result<void> validate() override;
  Result<std::string> test(const Context& context) override;
  Result<Content> read(std::string_view path, const Context& context) override;
  Result<void> read_to(std::string_view path, const ByteSink& sink,
                       const Context& context) override;
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override;
  Result<std::vector<Child>> list_details(std::string_view path, const Context& context) override;
  // Compares the workspace folder with another folder, by the hashes of their content.
  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override;

  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) override;
  Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                 const Context& context) override;
  // Never removes the root, the workspace folder or a folder around that.
  Result<DeleteResult> remove(std::string_view path, const Context& context) override;

  // A clone is a copy of the folder, whose own container is brought up at its first use.
  Result<Settings> place_clone(std::string_view id, const std::filesystem::path& folder) override;
  Result<void> seed_clone(ResourceHandler& clone, const Manifest& state, const Job& job) override;
  Result<void> remove_clone(const Context& context) override;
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

 private:
  HandlerConfig config_;
};

}  // namespace agents
