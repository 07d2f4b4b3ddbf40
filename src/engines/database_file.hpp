#pragma once

#include <optional>
#include <vector>

#include "agents/diagnosis.hpp"
#include "base/codec.hpp"
#include "base/os/attributes.hpp"

// What the engines share whose database is a file.
namespace agents::engines {

// What a file that is made anew needs in order to be open to the same people as the old one.
struct FileMetadata {
  Permissions permissions;
  std::optional<Attributes> attributes;  // Unknown in a format's first version.

  // Nothing if the file is absent. It drops no lock that this process has on it.
  static Result<std::optional<FileMetadata>> read(const fs::path& path);
  Result<void> apply_to(const File& file) const {
    return apply_metadata(file, permissions, attributes);
  }

  void encode(Encoder& out) const;
  [[nodiscard]] static FileMetadata decode(Decoder& in, bool with_attributes);
};

// What the permissions of the file and its folder forbid. Fails if it is absent or cannot be read.
Result<std::vector<Finding>> diagnose_file(const fs::path& path);

}  // namespace agents::engines
