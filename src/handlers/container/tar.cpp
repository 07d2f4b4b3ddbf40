#include "handlers/container/tar.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>

#include "base/errors.hpp"
#include "base/os/shared_library.hpp"
#include "base/streams.hpp"

namespace agents::handlers::container {
namespace {

using Type = TarMember::Type;

constexpr std::size_t kReadSize = std::size_t{256} << 10U;
constexpr std::uint64_t kImpossibleSize = std::uint64_t{1} << 60U;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define AGENTS_LIBARCHIVE(name) decltype(&archive_##name) name = find("archive_" #name)

struct Libarchive : SharedLibrary {
  Libarchive() : SharedLibrary("libarchive.so.13") {}

  AGENTS_LIBARCHIVE(entry_copy_hardlink);
  AGENTS_LIBARCHIVE(entry_copy_pathname);
  AGENTS_LIBARCHIVE(entry_copy_symlink);
  AGENTS_LIBARCHIVE(entry_filetype);
  AGENTS_LIBARCHIVE(entry_free);
  AGENTS_LIBARCHIVE(entry_gid);
  AGENTS_LIBARCHIVE(entry_hardlink);
  AGENTS_LIBARCHIVE(entry_mtime);
  AGENTS_LIBARCHIVE(entry_new);
  AGENTS_LIBARCHIVE(entry_pathname);
  AGENTS_LIBARCHIVE(entry_perm);
  AGENTS_LIBARCHIVE(entry_set_gid);
  AGENTS_LIBARCHIVE(entry_set_mode);
  AGENTS_LIBARCHIVE(entry_set_mtime);
  AGENTS_LIBARCHIVE(entry_set_size);
  AGENTS_LIBARCHIVE(entry_set_uid);
  AGENTS_LIBARCHIVE(entry_size);
  AGENTS_LIBARCHIVE(entry_symlink);
  AGENTS_LIBARCHIVE(entry_uid);
  AGENTS_LIBARCHIVE(entry_xattr_next);
  AGENTS_LIBARCHIVE(entry_xattr_reset);
  AGENTS_LIBARCHIVE(error_string);
  AGENTS_LIBARCHIVE(filter_bytes);
  AGENTS_LIBARCHIVE(free);
  AGENTS_LIBARCHIVE(read_data);
  AGENTS_LIBARCHIVE(read_header_position);
  AGENTS_LIBARCHIVE(read_new);
  AGENTS_LIBARCHIVE(read_next_header);
  AGENTS_LIBARCHIVE(read_open);
  AGENTS_LIBARCHIVE(read_support_format_tar);
  AGENTS_LIBARCHIVE(write_close);
  AGENTS_LIBARCHIVE(write_data);
  AGENTS_LIBARCHIVE(write_finish_entry);
  AGENTS_LIBARCHIVE(write_header);
  AGENTS_LIBARCHIVE(write_new);
  AGENTS_LIBARCHIVE(write_open);
  AGENTS_LIBARCHIVE(write_set_bytes_per_block);
  AGENTS_LIBARCHIVE(write_set_format_gnutar);
  decltype(&archive_errno) error_number = find("archive_errno");
};

#undef AGENTS_LIBARCHIVE

const Libarchive& tar() {
  static const Libarchive kLibrary;
  return kLibrary;
}

// In any other locale, libarchive would convert names and normalise their accents.
class PlainBytes {
 public:
  PlainBytes() : previous_(::uselocale(plain())) {}
  PlainBytes(PlainBytes&&) = delete;
  ~PlainBytes() { ::uselocale(previous_); }

 private:
  static locale_t plain() {
    return ::newlocale(LC_ALL_MASK, "C", nullptr);  // The C library's own; it is not allocated.
  }

  locale_t previous_;
};

std::string text_of(const char* text) {
  return text == nullptr ? "" : text;
}

Type type_of(archive_entry* entry) {
  if (tar().entry_hardlink(entry) != nullptr) return Type::kHardLink;
  switch (tar().entry_filetype(entry)) {
    case S_IFREG: return Type::kFile;
    case S_IFLNK: return Type::kSymlink;
    case S_IFDIR: return Type::kDirectory;
    case S_IFIFO: return Type::kPipe;
    default: return Type::kOther;
  }
}

mode_t mode_bits_of(Type type) {
  switch (type) {
    case Type::kSymlink: return S_IFLNK;
    case Type::kDirectory: return S_IFDIR;
    case Type::kPipe: return S_IFIFO;
    default: return S_IFREG;
  }
}

TarMember member_of(archive_entry* entry) {
  TarMember member{.path = text_of(tar().entry_pathname(entry)),
                   .type = type_of(entry),
                   .permissions = {tar().entry_perm(entry) & ALLPERMS,
                                   static_cast<std::uint32_t>(tar().entry_uid(entry)),
                                   static_cast<std::uint32_t>(tar().entry_gid(entry))},
                   .modified = tar().entry_mtime(entry)};
  if (member.type == Type::kFile) member.size = static_cast<std::uint64_t>(tar().entry_size(entry));
  if (member.type == Type::kHardLink) member.link = text_of(tar().entry_hardlink(entry));
  if (member.type == Type::kSymlink) member.link = text_of(tar().entry_symlink(entry));
  const char* name = nullptr;
  const void* value = nullptr;
  std::size_t size = 0;
  tar().entry_xattr_reset(entry);
  while (tar().entry_xattr_next(entry, &name, &value, &size) == ARCHIVE_OK) {
    member.attributes[name].assign(static_cast<const char*>(value), size);
  }
  return member;
}

Failure unreadable(std::string cause) {
  return fail(ErrorCode::kIo, "cannot read the archive from the container", std::move(cause),
              "try again");
}

// A pax header. libarchive's own would percent-encode the names, which no engine decodes; so this
// is written as a file, and then marked.
Result<std::string> header_for(const Attributes& attributes) {
  std::string records;
  for (const auto& [name, value] : attributes) {
    const std::string record = fmt::format(" SCHILY.xattr.{}={}\n", name, value);
    // The length counts its own digits.
    const std::size_t estimate = record.size() + std::to_string(record.size()).size();
    records += std::to_string(record.size() + std::to_string(estimate).size()) + record;
  }
  std::string header;
  {
    TarWriter file(append_to(header));
    TRY(file.add({.path = "././@PaxHeader", .size = records.size()}));
    TRY(file.write(records));
  }
  constexpr std::size_t kChecksum = 148;
  constexpr std::size_t kTypeFlag = 156;
  constexpr std::size_t kBlockSize = 512;
  const int checksum = std::stoi(header.substr(kChecksum, 6), nullptr, 8) + 'x' - header[kTypeFlag];
  header.replace(kChecksum, 6, fmt::format("{:06o}", checksum))[kTypeFlag] = 'x';
  header.resize((header.size() + kBlockSize - 1) / kBlockSize * kBlockSize);
  return header;
}

}  // namespace

void FreeArchive::operator()(archive* handle) const {
  tar().free(handle);
}

Result<void> TarReader::open() {
  TRY(tar().check("libarchive", "libarchive13"));
  block_.resize(kReadSize);
  handle_.reset(tar().read_new());
  tar().read_support_format_tar(handle_.get());
  const auto fetch = [](archive*, void* reader, const void** bytes) -> la_ssize_t {
    auto& self = *static_cast<TarReader*>(reader);
    *bytes = self.block_.data();
    self.last_read_ = without_exceptions([&] { return self.source_(self.block_); });
    return self.last_read_ ? static_cast<la_ssize_t>(*self.last_read_) : ARCHIVE_FATAL;
  };
  if (tar().read_open(handle_.get(), this, nullptr, fetch, nullptr) != ARCHIVE_OK) return failure();
  return {};
}

Result<std::optional<TarMember>> TarReader::next() {
  const PlainBytes locale;
  if (!handle_) TRY(open());
  archive_entry* entry = nullptr;
  const int status = tar().read_next_header(handle_.get(), &entry);
  // It warns of a name that is not ASCII, and then keeps its bytes.
  if (status == ARCHIVE_OK ||
      (status == ARCHIVE_WARN && tar().error_number(handle_.get()) == EILSEQ)) {
    // It does not check the size that a sparse file claims.
    if (static_cast<std::uint64_t>(tar().entry_size(entry)) >= kImpossibleSize) {
      return unreadable("it is malformed: a size is out of range");
    }
    return member_of(entry);
  }
  // It also takes the stream's end for the archive's, but then has read no closing block.
  if (status == ARCHIVE_EOF &&
      tar().filter_bytes(handle_.get(), 0) > tar().read_header_position(handle_.get())) {
    return std::nullopt;
  }
  return failure();
}

Result<void> TarReader::read(std::span<char> buffer) {
  while (!buffer.empty()) {
    const la_ssize_t size = tar().read_data(handle_.get(), buffer.data(), buffer.size());
    if (size <= 0) return failure();
    buffer = buffer.subspan(static_cast<std::size_t>(size));
  }
  return {};
}

Failure TarReader::failure() const {
  if (!last_read_) return Failure(last_read_.error());
  if (*last_read_ == 0) return unreadable("it breaks off");
  return unreadable("it is malformed: " + text_of(tar().error_string(handle_.get())));
}

Result<void> TarWriter::open() {
  if (handle_) return {};
  TRY(tar().check("libarchive", "libarchive13"));
  handle_.reset(tar().write_new());
  tar().write_set_format_gnutar(handle_.get());  // Its names are plain bytes.
  tar().write_set_bytes_per_block(handle_.get(), 0);
  const auto pass_on = [](archive*, void* writer, const void* bytes,
                          std::size_t size) -> la_ssize_t {
    auto& self = *static_cast<TarWriter*>(writer);
    if (!self.sink_ || !self.last_write_) return -1;
    self.last_write_ =
        without_exceptions([&] { return self.sink_({static_cast<const char*>(bytes), size}); });
    return self.last_write_ ? static_cast<la_ssize_t>(size) : -1;
  };
  return outcome(tar().write_open(handle_.get(), this, nullptr, pass_on, nullptr) == ARCHIVE_OK);
}

Result<void> TarWriter::add(const TarMember& member) {
  const PlainBytes locale;
  TRY(open());
  if (!member.attributes.empty()) {
    TRY(outcome(tar().write_finish_entry(handle_.get()) == ARCHIVE_OK));
    TRY(sink_(TRY(header_for(member.attributes))));
  }
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(tar().entry_new(),
                                                                       tar().entry_free);
  tar().entry_copy_pathname(entry.get(), member.path.c_str());
  tar().entry_set_mode(entry.get(), mode_bits_of(member.type) | member.permissions.mode);
  tar().entry_set_uid(entry.get(), member.permissions.owner);
  tar().entry_set_gid(entry.get(), member.permissions.group);
  tar().entry_set_size(entry.get(), static_cast<la_int64_t>(member.size));
  tar().entry_set_mtime(entry.get(), std::max<std::int64_t>(member.modified, 0), 0);
  if (member.type == Type::kHardLink) tar().entry_copy_hardlink(entry.get(), member.link.c_str());
  if (member.type == Type::kSymlink) tar().entry_copy_symlink(entry.get(), member.link.c_str());
  return outcome(tar().write_header(handle_.get(), entry.get()) == ARCHIVE_OK);
}

Result<void> TarWriter::write(std::string_view content) {
  return outcome(tar().write_data(handle_.get(), content.data(), content.size()) ==
                 std::ssize(content));
}

Result<void> TarWriter::finish() {
  TRY(open());
  return outcome(tar().write_close(handle_.get()) == ARCHIVE_OK);
}

Result<void> TarWriter::outcome(bool succeeded) const {
  if (succeeded || !last_write_) return last_write_;
  return fail(ErrorCode::kIo, "cannot make an archive for the container",
              text_of(tar().error_string(handle_.get())));
}

}  // namespace agents::handlers::container
