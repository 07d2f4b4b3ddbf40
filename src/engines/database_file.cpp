#include "engines/database_file.hpp"

#include <unistd.h>

#include "base/codec.hpp"
#include "base/errors.hpp"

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

Result<void> write_at(const File& file, std::uint64_t offset, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(
        ::pwrite(file.descriptor(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (size < 0) return cannot("write", file.name());
    bytes.remove_prefix(static_cast<std::size_t>(size));
    offset += static_cast<std::size_t>(size);
  }
  return {};
}

}  // namespace agents::engines
