#include "handlers/directory/replacement.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/os/temporary_folder.hpp"

namespace agents::handlers {

Result<Replacement> Replacement::create(const File& folder, mode_t mode) {
  Replacement replacement(folder);
  replacement.nameless_ = create_nameless(folder, mode);
  if (replacement.nameless_.descriptor() < 0) {
    replacement.staged_.emplace(TRY(StagedFile::create(folder, mode)));
  }
  return replacement;
}

Result<void> Replacement::publish(const std::string& name, const fs::path& scratch) {
  if (staged_) return staged_->publish_durably(name);
  TRY(nameless_.sync());
  const auto own = TemporaryFolder::create(scratch);
  const auto outside = own.and_then([](const auto& folder) { return open_folder(folder.path()); });
  const std::string temporary = temporary_name();
  const auto name_in = [&](const File& folder) { return give_name(nameless_, folder, temporary); };
  const std::string path = folder_->name_of(name);
  const File& anteroom = outside && name_in(*outside) ? *outside : *folder_;
  if (&anteroom == folder_ && !name_in(anteroom)) return cannot("create", path);
  if (::renameat(anteroom.descriptor(), temporary.c_str(), folder_->descriptor(), name.c_str()) !=
      0) {
    Failure failure = cannot("replace", path);
    ::unlinkat(anteroom.descriptor(), temporary.c_str(), 0);
    return failure;
  }
  TRY(nameless_.sync());  // Its count of names.
  return folder_->sync();
}

}  // namespace agents::handlers
