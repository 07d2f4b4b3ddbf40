#include "workspace/sandboxes/clone_sandbox.hpp"

namespace agents::workspace {
namespace {

class CloneSandbox final : public Sandbox {
 public:
  CloneSandbox(Workspace workspace, ResourceHandle clone)
      : workspace_(std::move(workspace)), clone_(std::move(clone)) {}

  std::string name() const override { return clone_.name(); }

  Result<Content> read(std::string_view path, const Context& context) override {
    return clone_.read(path, context);
  }
  Result<WriteResult> write(std::string_view path, std::string_view data,
                            const Context& context) override {
    return clone_.write(path, data, {}, context);
  }
  Result<DeleteResult> remove(std::string_view path, const Context& context) override {
    return clone_.remove(path, {}, context);
  }
  Result<std::vector<std::string>> list_children(std::string_view path,
                                                 const Context& context) override {
    return clone_.list_children(path, context);
  }
  Result<QueryResult> query(std::string_view sql, const QueryOptions& options,
                            const Context& context) override {
    return clone_.query(sql, options, context);
  }
  Result<CheckpointResult> create_checkpoint(const Context& context) override {
    return clone_.create_checkpoint(context);
  }
  Result<RollbackResult> rollback_to(std::string_view id, const Context& context) override {
    return clone_.rollback_to(id, context);
  }
  Result<void> discard() override { return workspace_.discard_sandbox(clone_.name()); }

 private:
  Workspace workspace_;
  ResourceHandle clone_;
};

}  // namespace

std::unique_ptr<Sandbox> as_sandbox(Workspace workspace, ResourceHandle clone) {
  return std::make_unique<CloneSandbox>(std::move(workspace), std::move(clone));
}

}  // namespace agents::workspace
