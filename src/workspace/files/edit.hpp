#pragma once

#include <string>
#include <string_view>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// A replacement within a file, as ResourceHandle::edit() makes it. Its arguments must outlive it.
class FileEdit {
 public:
  FileEdit(const BoundResource& resource, std::string_view path, std::string_view old_text,
           std::string_view new_text);

  [[nodiscard]] std::string_view path() const { return path_; }

  // Fails as apply() would now, before a checkpoint is spent on it.
  Result<void> check(const Context& context) const;
  // Reads the file afresh and writes it through `files`. If another program changes it meanwhile,
  // it starts again from that.
  Result<WriteResult> apply(Writable& files, const Context& context) const;

 private:
  Result<std::string> read(const Context& context) const;

  const BoundResource& resource_;
  std::string_view path_;
  std::string_view old_text_;
  std::string_view new_text_;
};

}  // namespace agents::workspace
