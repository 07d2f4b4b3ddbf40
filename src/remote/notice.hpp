#pragma once

#include <string>

#include "base/os/file_lock.hpp"
#include "remote/repository.hpp"

// A push leaves a notice on the remote while it runs. That holds nobody up: it only makes gc leave
// the packs that the push may rely on to a later run.
namespace agents::remote {

// This state folder's turn to write to the remote.
class Turn {
 public:
  // It takes away the notice of this folder's last push, if that did not finish.
  static Result<Turn> take(Repository& repository, const Context& context);

  Result<void> post_notice(Writer& writer, const Context& context);
  // False once gc has given the push up.
  Result<bool> notice_stands(const Context& context) const;
  Result<void> withdraw_notice(const Context& context);

 private:
  Turn(Repository& repository, FileLock lock) : repository_(&repository), lock_(std::move(lock)) {}

  fs::path reminder() const { return repository_->cache_folder() / "notice"; }

  Repository* repository_;
  FileLock lock_;
  std::string notice_;
};

Result<Names> list_notices(Repository& repository, const Context& context);

// Whether the push has written nothing for a day, going by the packs as they were last listed.
[[nodiscard]] bool is_given_up(const Repository& repository, const std::string& notice);

}  // namespace agents::remote
