#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"
#include "agents/cloneable.hpp"
#include "agents/diagnosis.hpp"
#include "agents/handler.hpp"
#include "agents/measurable.hpp"
#include "agents/repairable.hpp"
#include "agents/viewable.hpp"

namespace agents {

namespace engines {
class Engine;
}
namespace sql {
struct HiddenColumns;
}

// The handler of every database type. It opens a connection for each operation.
class DatabaseResourceHandler final : public ResourceHandler,
                                      public Writable,
                                      public Queryable,
                                      public Transactional,
                                      public Cloneable,
                                      public Rehearsable,
                                      public Isolating,
                                      public Measurable,
                                      public Diagnosable,
                                      public Viewable,
                                      public Repairable,
                                      public Checkpointable {
 public:
  // `engine` is a built-in type's name, such as "sqlite".
  [[nodiscard]] static Result<std::unique_ptr<DatabaseResourceHandler>> create(
      std::string_view engine, HandlerConfig config);

  DatabaseResourceHandler(const engines::Engine& engine, HandlerConfig config);

  [[nodiscard]] Result<Location> location() const override;
  Result<void> validate() override;
  Result<std::string> test(const Context& context) override;

  // The DDL of tables, views, indexes and triggers. `path` is ignored.
  Result<Content> read(std::string_view path, const Context& context) override;
  // Tables and views.
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override;
  Result<DiffResult> diff(std::string_view other_location, const DiffOptions& options,
                          const Context& context) override;
  Result<DiffResult> diff_with(ResourceHandler& other, const DiffOptions& options,
                               const Context& context) override;

  // Runs `data` as an SQL script. `path` is ignored.
  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) override;
  // Drops the table or view named `path`.
  Result<DeleteResult> remove(std::string_view path, const Context& context) override;

  Result<void> query(std::string_view sql, const QueryOptions& options, RowSink& sink,
                     const Context& context) override;
  Result<std::vector<TableInfo>> describe(std::string_view table, const Context& context) override;
  // For the workspace, which masks them in changes and conflicts. Queries and writes keep to
  // HandlerConfig::hidden by themselves.
  Result<sql::HiddenColumns> hidden_columns();

  Result<std::unique_ptr<Sandbox>> begin_sandbox(const Context& context) override;
  Result<Settings> place_clone(std::string_view id, const std::filesystem::path& folder) override;
  // A clone also gets the rows of excluded tables, which `state` lacks.
  Result<void> seed_clone(ResourceHandler& clone, const Manifest& state, const Job& job) override;
  Result<void> check_dispensable(const Context& context) override;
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
  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override;
  Result<std::optional<Transition>> isolate(const Change& change, std::string_view path,
                                            const Manifest& latest, const Job& job) override;

 private:
  Result<DiffResult> diff_against(const HandlerConfig& other, const DiffOptions& options,
                                  const Context& context);

  const engines::Engine& engine_;
  HandlerConfig config_;
  std::unique_ptr<Checkpointable> checkpoints_;
};

}  // namespace agents
