#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "agents/context.hpp"
#include "agents/operations.hpp"
#include "agents/query.hpp"
#include "agents/result.hpp"
#include "agents/schema.hpp"

namespace agents {

// A resource's fields with defaults applied and secrets resolved. Never print it.
using Settings = std::map<std::string, std::string, std::less<>>;

// A path inside a resource that its operations must keep away from.
struct GuardedPath {
  std::filesystem::path path;
  std::string owner;      // For messages: "the read-only resource 'shop/db'".
  bool readable = false;  // Only writing is refused.
};

// Another resource's folder, whose data files confined SQL may read.
struct ReadableFolder {
  std::filesystem::path path;
  std::vector<std::string> hidden;  // Patterns of the paths in it that it may not.
};

// All that a handler is made from.
struct HandlerConfig {
  std::string name;
  Settings settings;
  std::vector<std::string> excludes;
  std::vector<GuardedPath> guarded;
  bool confined = false;          // SQL must not reach beyond the resource.
  std::filesystem::path scratch;  // For temporary files; the system's folder if empty.
  std::chrono::milliseconds lock_timeout{5000};
  std::vector<std::string> hidden;  // Patterns of the columns or paths that it must not show.
  std::vector<ReadableFolder> readable;
};

struct Location {
  std::string text;            // Identifies the data; holds no credential.
  std::filesystem::path path;  // With links resolved, if the data is a local file or folder.
  bool remote = false;         // On another machine, so a rollback needs a confirmation.
  std::string address;         // What another program opens, if not `text`: a URL, no password.
};

// The core that every kind of resource has. A handler gains an ability by also deriving from
// Writable, Queryable, Transactional, Checkpointable, Cloneable or Rehearsable. Making one does no
// I/O, and it holds no lock between calls. Use from one thread at a time.
class ResourceHandler {
 public:
  virtual ~ResourceHandler() = default;

  // Fails with kInvalidArgument if the resource has no location, as every operation then does.
  [[nodiscard]] virtual Result<Location> location() const = 0;

  // Checks the configuration when the resource is added, without contacting a server.
  // kNotFound means only that the data does not exist yet.
  [[nodiscard]] virtual Result<void> validate() { return {}; }

  // Reaches the resource, and describes it in a line.
  [[nodiscard]] virtual Result<std::string> test(const Context& context) = 0;

  [[nodiscard]] virtual Result<Content> read(std::string_view path, const Context& context) = 0;

  // The same bytes as read(). Override it where content may be too large to hold.
  [[nodiscard]] virtual Result<void> read_to(std::string_view path, const ByteSink& sink,
                                             const Context& context);

  // Sorted.
  [[nodiscard]] virtual Result<std::vector<std::string>> list_children(std::string_view path,
                                                                       const Context& context) = 0;

  // The same, with what kind of thing each is. Unless it is overridden, that is all unknown.
  [[nodiscard]] virtual Result<std::vector<Child>> list_details(std::string_view path,
                                                                const Context& context);

  [[nodiscard]] virtual Result<DiffResult> diff(std::string_view other_location,
                                                const DiffOptions& options,
                                                const Context& context) = 0;

  // The same against another resource of this kind, which may have credentials of its own.
  [[nodiscard]] virtual Result<DiffResult> diff_with(ResourceHandler& other,
                                                     const DiffOptions& options,
                                                     const Context& context);
};

class Writable {
 public:
  virtual ~Writable() = default;

  // All or nothing. Where that cannot be promised, a failure says what was applied.
  [[nodiscard]] virtual Result<WriteResult> write(std::string_view path, std::string_view data,
                                                  const Context& context) = 0;

  // The same as write(). Override it where content may be too large to hold.
  [[nodiscard]] virtual Result<WriteResult> write_from(std::string_view path,
                                                       const ByteSource& source,
                                                       const Context& context);

  // Removing what is absent succeeds, with `existed` false.
  [[nodiscard]] virtual Result<DeleteResult> remove(std::string_view path,
                                                    const Context& context) = 0;
};

class Queryable {
 public:
  virtual ~Queryable() = default;

  // Runs one statement that cannot write.
  [[nodiscard]] virtual Result<void> query(std::string_view sql, const QueryOptions& options,
                                           RowSink& sink, const Context& context) = 0;

  // One table or view, or all of them if `table` is empty.
  [[nodiscard]] virtual Result<std::vector<TableInfo>> describe(std::string_view table,
                                                                const Context& context) = 0;
};

// The `transaction_rollback` sandbox strategy.
class Transactional {
 public:
  virtual ~Transactional() = default;

  // The sandbox may outlive the handler.
  [[nodiscard]] virtual Result<std::unique_ptr<Sandbox>> begin_sandbox(const Context& context) = 0;
};

using HandlerFactory = std::function<std::unique_ptr<ResourceHandler>(HandlerConfig)>;

}  // namespace agents
