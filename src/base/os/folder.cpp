#include "base/os/folder.hpp"

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace agents {

bool Folder::is_deep() const {
  constexpr std::size_t kOpenLevels = 24;
  return depth_ >= kOpenLevels;
}

Result<void> Folder::for_each(std::size_t count,
                              const std::function<Result<void>(std::size_t)>& work) const {
  if (!is_deep()) return parallel_for(count, work);
  for (std::size_t i = 0; i < count; ++i) TRY(work(i));
  return {};
}

Result<File> Folder::enter(const std::string& name,
                           const std::function<Result<void>(Folder&)>& visit) {
  Folder inner(TRY(file_.open_child(name, O_RDONLY | O_DIRECTORY)));
  inner.depth_ = depth_ + 1;
  const auto visit_inner = [&] { return visit(inner); };
  // There is no way back from a folder that cannot be searched.
  if (!is_deep() || !inner.file_.open_child("..", O_PATH)) {
    TRY(descend(visit_inner));
    return std::move(inner.file_);
  }
  const Stat left = TRY(file_.status());
  const std::size_t name_size = file_.name().size();
  file_ = File();
  auto visited = descend(visit_inner);
  file_ = File(::openat(inner.file_.descriptor(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC),
               inner.file_.name().substr(0, name_size));
  const Stat found = file_.status().value_or(Stat());
  if (found.st_dev != left.st_dev || found.st_ino != left.st_ino) {
    file_ = File();
    if (!visited && visited.error().code == ErrorCode::kConflict) return Failure(visited.error());
    return fail(ErrorCode::kConflict, quote(inner.file_.name()) + " was moved while it was in use",
                {}, "try again");
  }
  TRY(std::move(visited));
  return std::move(inner.file_);
}

}  // namespace agents
