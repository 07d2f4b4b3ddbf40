#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/context.hpp"
#include "agents/operations.hpp"
#include "agents/past.hpp"
#include "agents/query.hpp"
#include "agents/result.hpp"
#include "agents/schema.hpp"
#include "agents/search.hpp"
#include "agents/types.hpp"

namespace agents {

namespace workspace {
struct Environment;
}

struct WriteOptions {
  bool checkpoint = true;       // Take one first, so that the change can be undone.
  bool dry_run = false;         // Work out the result's `changes`, and leave nothing behind.
  bool report_changes = false;  // Work them out for a real change too, if it is checkpointed.
  DiffLimits limits;
  std::string message;  // Why, for the history. It is the step's prompt.
  // The user has agreed to a change that breaks a guard, which fails with kConfirmationRequired.
  bool break_guard = false;
};

// Every operation on one registered resource. Where its handler lacks the ability, the operation
// fails with kUnsupported. Cheap to copy, holds no lock, and may outlive its Workspace.
class ResourceHandle {
 public:
  [[nodiscard]] const std::string& name() const { return name_; }

  // The resource as it was then. It can be read, listed, searched, queried and described.
  [[nodiscard]] Result<ResourceHandle> at(std::string_view when) const;
  // Of such a handle: the state that it shows.
  [[nodiscard]] const std::optional<Moment>& moment() const { return moment_; }

  [[nodiscard]] Result<std::string> test(const Context& context = {}) const;

  [[nodiscard]] Result<Content> read(std::string_view path, const Context& context = {}) const;
  [[nodiscard]] Result<void> read_to(std::string_view path, const ByteSink& sink,
                                     const Context& context = {}) const;
  [[nodiscard]] Result<std::vector<std::string>> list_children(std::string_view path,
                                                               const Context& context = {}) const;
  [[nodiscard]] Result<std::vector<Child>> list_details(std::string_view path,
                                                        const Context& context = {}) const;
  // The lines that match a Perl-style regular expression. It passes over links, `.git`, and files
  // that are excluded, hidden or binary.
  [[nodiscard]] Result<SearchResult> search(std::string_view pattern,
                                            const SearchOptions& options = {},
                                            const Context& context = {}) const;

  // `other` is a registered resource's name, or else a location.
  [[nodiscard]] Result<DiffResult> diff(std::string_view other, const DiffOptions& options = {},
                                        const Context& context = {}) const;

  [[nodiscard]] Result<WriteResult> write(std::string_view path, std::string_view data,
                                          const WriteOptions& options = {},
                                          const Context& context = {}) const;
  [[nodiscard]] Result<WriteResult> write_from(std::string_view path, const ByteSource& source,
                                               const WriteOptions& options = {},
                                               const Context& context = {}) const;
  // A write that replaces the one place where a text file has `old_text`. Fails with kNotFound if
  // there is none, and with kAmbiguous. Unless `old_text` holds a CR, a line feed in either text
  // stands for the file's own line end.
  [[nodiscard]] Result<WriteResult> edit(std::string_view path, std::string_view old_text,
                                         std::string_view new_text,
                                         const WriteOptions& options = {},
                                         const Context& context = {}) const;
  [[nodiscard]] Result<DeleteResult> remove(std::string_view path, const WriteOptions& options = {},
                                            const Context& context = {}) const;

  [[nodiscard]] Result<QueryResult> query(std::string_view sql, const QueryOptions& options = {},
                                          const Context& context = {}) const;
  [[nodiscard]] Result<void> query_to(std::string_view sql, RowSink& sink,
                                      const QueryOptions& options = {},
                                      const Context& context = {}) const;
  [[nodiscard]] Result<std::vector<TableInfo>> describe(std::string_view table = {},
                                                        const Context& context = {}) const;

  // Durable; holds no lock afterwards.
  [[nodiscard]] Result<CheckpointResult> create_checkpoint(const Context& context = {}) const;
  // Restores this resource alone. An unknown id, or another resource's, is a failure.
  [[nodiscard]] Result<RollbackResult> rollback_to(std::string_view checkpoint_id,
                                                   const Context& context = {}) const;
  // Without a strategy, uses the one of the resource's type.
  [[nodiscard]] Result<std::unique_ptr<Sandbox>> create_sandbox(
      std::optional<SandboxStrategy> strategy = {}, const Context& context = {}) const;

 private:
  friend class Workspace;
  ResourceHandle(std::shared_ptr<const workspace::Environment> environment, std::string name);

  std::shared_ptr<const workspace::Environment> environment_;
  std::string name_;
  std::optional<Moment> moment_;
};

}  // namespace agents
