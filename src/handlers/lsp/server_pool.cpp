#include "handlers/lsp/server_pool.hpp"

namespace agents::lsp {
namespace {

constexpr std::size_t kMaxIdleServers = 8;

}  // namespace

Result<std::unique_ptr<Server>> ServerPool::take(const Launch& launch, const ProjectFiles& files,
                                                 const Context& context) {
  for (std::unique_ptr<Server>& server : extract([&](const Server& each) {
         return each.launch().root == launch.root &&
                each.launch().settings.command == launch.settings.command;
       })) {
    if (server->launch() != launch || !server->is_running()) continue;
    if (server->catch_up(files, context)) return std::move(server);
  }
  return Server::start(launch, files, context);
}

void ServerPool::give_back(std::unique_ptr<Server> server) {
  if (!server->is_running()) return;
  std::unique_ptr<Server> unmatched;
  const std::scoped_lock lock(mutex_);
  idle_.push_front(std::move(server));
  if (idle_.size() <= kMaxIdleServers) return;
  unmatched = std::move(idle_.back());
  idle_.pop_back();
}

void ServerPool::shut_down(const fs::path& root) {
  extract([&](const Server& each) { return each.launch().root == root; });
}

ServerPool::Servers ServerPool::extract(const std::function<bool(const Server&)>& wanted) {
  Servers found;
  const std::scoped_lock lock(mutex_);
  for (std::unique_ptr<Server>& server : idle_) {
    if (wanted(*server)) found.push_back(std::move(server));
  }
  idle_.remove(nullptr);
  return found;
}

}  // namespace agents::lsp
