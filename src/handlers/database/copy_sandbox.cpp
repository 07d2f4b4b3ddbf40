#include "handlers/database/copy_sandbox.hpp"

#include <algorithm>

#include "agents/database_handler.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/os/temporary_folder.hpp"
#include "handlers/database/operations.hpp"
#include "store/scratch_store.hpp"

namespace agents::handlers {
namespace {

// The copy and its checkpoints, all of which go with the object.
class Copy {
 public:
  Copy(const engines::Engine& engine, const HandlerConfig& config, TemporaryFolder folder)
      : folder_(std::move(folder)), database_(engine, config), store_(config.scratch) {}

  DatabaseResourceHandler& database() { return database_; }

  Result<void> fill_from(Checkpointable& original, const Context& context) {
    return restore(TRY(original.capture(nullptr, {store_, everything_, context})), context);
  }

  Result<CheckpointResult> create_checkpoint(const Context& context) {
    latest_ = TRY(database_.capture(&latest_, {store_, everything_, context}));
    return CheckpointResult{checkpoints_.emplace_back(Saved{random_hex(12), latest_}).id};
  }

  Result<RollbackResult> rollback_to(std::string_view id, const Context& context) {
    const auto found = std::ranges::find(checkpoints_, id, &Saved::id);
    if (found == checkpoints_.end()) return no_sandbox_checkpoint(id);
    TRY(restore(found->state, context));
    checkpoints_.erase(found + 1, checkpoints_.end());
    return RollbackResult{.checkpoint_id = checkpoints_.back().id};
  }

 private:
  struct Saved {
    std::string id;
    Manifest state;
  };

  Result<void> restore(const Manifest& state, const Context& context) {
    latest_ = TRY(restore_whole(database_, state, {store_, everything_, context}));
    return {};
  }

  TemporaryFolder folder_;
  DatabaseResourceHandler database_;
  store::ScratchStore store_;
  Scope everything_;
  Manifest latest_;
  std::vector<Saved> checkpoints_;
};

class CopySandbox final : public Sandbox {
 public:
  explicit CopySandbox(std::unique_ptr<Copy> copy) : copy_(std::move(copy)) {}

  std::string name() const override { return {}; }

  Result<Content> read(std::string_view path, const Context& context) override {
    return run(context, [&](Copy& copy) { return copy.database().read(path, context); });
  }

  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) override {
    return run(context, [&](Copy& copy) { return copy.database().write(path, data, context); });
  }

  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    return run(context, [&](Copy& copy) { return copy.database().remove(path, context); });
  }

  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override {
    return run(context, [&](Copy& copy) { return copy.database().list_children(path, context); });
  }

  Result<QueryResult> query(std::string_view sql, const QueryOptions& options,
                            const Context& context) override {
    return run(context, [&](Copy& copy) {
      QueryResult rows;
      return copy.database().query(sql, options, rows, context).map([&] {
        return std::move(rows);
      });
    });
  }

  Result<CheckpointResult> create_checkpoint(const Context& context) override {
    return run(context, [&](Copy& copy) { return copy.create_checkpoint(context); });
  }

  Result<RollbackResult> rollback_to(std::string_view id, const Context& context) override {
    return run(context, [&](Copy& copy) { return copy.rollback_to(id, context); });
  }

  Result<void> discard() override {
    copy_.reset();
    return {};
  }

 private:
  template <class Operation>
  std::invoke_result_t<Operation, Copy&> run(const Context& context, Operation operation) {
    if (!copy_) return sandbox_has_ended();
    TRY(context.check());
    return without_exceptions([&] { return operation(*copy_); });
  }

  std::unique_ptr<Copy> copy_;
};

}  // namespace

Result<std::unique_ptr<Sandbox>> begin_copy_sandbox(const engines::Engine& engine,
                                                    const HandlerConfig& config,
                                                    const Context& context) {
  // A capture would take an absent or damaged database as it is.
  TRY(engine.driver().connect(config, sql::Access::kRead, context));
  TemporaryFolder folder = TRY(TemporaryFolder::create(config.scratch));
  HandlerConfig confined = config;
  confined.confined = true;
  for (auto& [name, value] : TRY(engine.place_clone(config, random_hex(16), folder.path()))) {
    confined.settings[name] = std::move(value);
  }
  auto copy = std::make_unique<Copy>(engine, confined, std::move(folder));
  TRY(copy->fill_from(*engine.checkpoints(config), context));
  return std::make_unique<CopySandbox>(std::move(copy));
}

}  // namespace agents::handlers
