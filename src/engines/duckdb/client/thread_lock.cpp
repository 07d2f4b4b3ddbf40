#include "engines/duckdb/client/thread_lock.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace agents::engines::duckdb {
namespace {

struct Users {
  Use use = Use::kRead;
  int count = 0;
};

struct Turns {
  std::mutex mutex;
  std::map<std::string, Users> by_path;
};

Turns& turns() {
  static Turns all;
  return all;
}

}  // namespace

std::optional<ThreadLock> ThreadLock::try_take(std::string path, Use use) {
  const std::scoped_lock lock(turns().mutex);
  Users& users = turns().by_path[path];
  if (users.count > 0 && (use == Use::kWrite || users.use == Use::kWrite)) return std::nullopt;
  users = {use, users.count + 1};
  return ThreadLock(std::move(path));
}

ThreadLock::ThreadLock(ThreadLock&& other) noexcept : path_(std::exchange(other.path_, {})) {}

ThreadLock::~ThreadLock() {
  if (path_.empty()) return;
  const std::scoped_lock lock(turns().mutex);
  const auto users = turns().by_path.find(path_);
  if (--users->second.count == 0) turns().by_path.erase(users);
}

}  // namespace agents::engines::duckdb
