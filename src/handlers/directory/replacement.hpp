#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/os/file.hpp"
#include "base/os/swap.hpp"

namespace agents::handlers {

// The new content of a user's file. It has no name until it is whole, so a process that is killed
// leaves nothing in the user's folder. Where the file system cannot do that, it is a StagedFile.
class Replacement {
 public:
  // `folder` must outlive the object.
  static Result<Replacement> create(const File& folder, mode_t mode);

  [[nodiscard]] const File& file() const { return staged_ ? staged_->file() : nameless_; }

  // Puts it at `name`, in one durable step. Only a rename can replace a file, so it has another
  // name for a moment: in `scratch` if that is on the same mount, and else in the folder.
  Result<void> publish(const std::string& name, const fs::path& scratch);
  // The same, unless a writer has come to the watched file, or another has taken its place. Then
  // it says so, and that file has the name.
  Result<bool> publish_over(const WriterWatch& watched, const std::string& name,
                            const fs::path& scratch);

 private:
  explicit Replacement(const File& folder) : folder_(&folder) {}

  // `move` takes it from its temporary name to `name`, and says whether it has stayed there.
  using Move = std::function<Result<bool>(const File& anteroom, const std::string& temporary)>;
  Result<bool> publish_by(const Move& move, const std::string& name, const fs::path& scratch);
  Result<bool> rename(const File& anteroom, const std::string& temporary,
                      const std::string& name) const;

  const File* folder_;
  File nameless_;
  std::optional<StagedFile> staged_;
};

}  // namespace agents::handlers
