#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "handlers/lsp/server.hpp"

namespace agents::lsp {

// Keeps servers warm between operations, and shuts them down when it is destroyed. A server in use
// is out of the pool, so each has one user. Safe on several threads.
class ServerPool {
 public:
  // A warm server that has caught up with `files`, or else a new one.
  Result<std::unique_ptr<Server>> take(const Launch& launch, const ProjectFiles& files,
                                       const Context& context);
  void give_back(std::unique_ptr<Server> server);
  void shut_down(const fs::path& root);

 private:
  using Servers = std::list<std::unique_ptr<Server>>;

  // Shutting down takes time, so the caller does it, without the lock.
  Servers extract(const std::function<bool(const Server&)>& wanted);

  std::mutex mutex_;
  Servers idle_;  // The last used comes first.
};

}  // namespace agents::lsp
