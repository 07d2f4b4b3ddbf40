#include "remote/notice.hpp"

#include <algorithm>
#include <cstdlib>
#include <ctime>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/small_file.hpp"

namespace agents::remote {

Result<Turn> Turn::take(Repository& repository, const Context& context) {
  TRY(make_folders(repository.cache_folder(), 0700));
  Turn turn(repository, TRY(FileLock::acquire(repository.cache_folder() / "turn.lock",
                                              FileLock::Mode::kExclusive, "the remote", context)));
  turn.notice_ = read_small_file(turn.reminder()).value_or("");
  if (is_object_in(kPushes, turn.notice_)) std::ignore = turn.withdraw_notice(context);
  return turn;
}

Result<void> Turn::post_notice(Writer& writer, const Context& context) {
  notice_ = writer.new_name(kPushes);
  const File file = TRY(File::open(reminder(), O_WRONLY | O_CREAT | O_TRUNC));
  TRY(file.write(notice_));
  return repository_->storage().put(notice_, "", context);
}

Result<bool> Turn::notice_stands(const Context& context) const {
  return TRY(list_notices(*repository_, context)).contains(notice_);
}

Result<void> Turn::withdraw_notice(const Context& context) {
  TRY(repository_->storage().remove(notice_, context));
  std::error_code ignored;
  fs::remove(reminder(), ignored);
  return {};
}

Result<Names> list_notices(Repository& repository, const Context& context) {
  Names notices;
  for (const auto& [name, size] : TRY(list_objects(repository.storage(), kPushes, context))) {
    notices.insert(name);
  }
  return notices;
}

bool is_given_up(const Repository& repository, const std::string& notice) {
  constexpr std::int64_t kPatienceSeconds = 86400;
  std::int64_t last_sign = time_of(notice);
  const std::string start = std::string(kPacks).append(writer_of(notice));
  const Listing& packs = repository.listed_packs();
  for (auto pack = packs.lower_bound(start); pack != packs.end() && pack->first.starts_with(start);
       ++pack) {
    last_sign = std::max(last_sign, time_of(pack->first));
  }
  return std::abs(std::time(nullptr) - last_sign) > kPatienceSeconds;
}

}  // namespace agents::remote
