#include "engines/database_file.hpp"

#include <unistd.h>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/findings.hpp"
#include "base/os/obstacles.hpp"

namespace agents::engines {

Result<std::optional<FileMetadata>> FileMetadata::read(const fs::path& path) {
  const auto file = File::open(path, kReferenceOnly | O_NOFOLLOW);
  if (!file && file.error().code == ErrorCode::kNotFound) return std::nullopt;
  if (!file) return Failure(file.error());
  const Permissions permissions = Permissions::of(TRY(file->status()));
  Attributes attributes = TRY(read_attributes(*file));
  return FileMetadata{permissions, std::move(attributes)};
}

void FileMetadata::encode(Encoder& out) const {
  out.number(permissions.mode).number(permissions.owner).number(permissions.group);
  out.pairs(attributes.value_or(Attributes()));
}

FileMetadata FileMetadata::decode(Decoder& in, bool with_attributes) {
  FileMetadata metadata;
  auto& [mode, owner, group] = metadata.permissions;
  for (std::uint32_t* field : {&mode, &owner, &group}) {
    *field = static_cast<std::uint32_t>(in.number());
  }
  if (with_attributes) metadata.attributes = in.pairs<Attributes>();
  return metadata;
}

Result<std::vector<Finding>> diagnose_file(const fs::path& path) {
  if (::access(path.c_str(), R_OK) != 0) return cannot("read", path.native());
  std::vector<Finding> findings;
  const auto add = [&](const Error& error) {
    findings.push_back(as_finding(retitled(error, "a rollback would be refused"), path));
  };
  if (::access(path.c_str(), W_OK) != 0) add(cannot("write", path.native()).value());
  if (const auto beside = check_may_create(path); !beside) add(beside.error());  // For journals.
  return findings;
}

}  // namespace agents::engines
