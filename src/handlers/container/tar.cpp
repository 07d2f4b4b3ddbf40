#include "handlers/container/tar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::handlers::container {
namespace {

using Type = TarMember::Type;

constexpr std::size_t kBlockSize = 512;
constexpr std::size_t kMaxTextSize = std::size_t{1} << 20U;
constexpr unsigned kBinaryMark = 0x80;  // In a number that is too large for octal digits.

// Members that describe the next one.
constexpr Type kLongPath{'L'};
constexpr Type kLongLink{'K'};
constexpr Type kPaxRecords{'x'};
constexpr std::string_view kAttributeKey = "SCHILY.xattr.";

struct Field {
  std::size_t offset;
  std::size_t size;

  [[nodiscard]] std::string_view bytes(std::string_view header) const {
    return header.substr(offset, size);
  }
  [[nodiscard]] std::string text(std::string_view header) const {
    return std::string(bytes(header).substr(0, bytes(header).find('\0')));
  }
  [[nodiscard]] std::uint64_t number(std::string_view header) const {
    const bool is_binary = (static_cast<unsigned char>(header[offset]) & kBinaryMark) != 0;
    std::uint64_t value = 0;
    for (const char c : bytes(header).substr(is_binary ? 1 : 0)) {
      if (is_binary) value = (value << 8U) | static_cast<unsigned char>(c);
      if (!is_binary && is_digit(c)) value = (value << 3U) | static_cast<unsigned>(c - '0');
    }
    return value;
  }

  void set(std::string& header, std::string_view text) const { text.copy(&header[offset], size); }
  void set(std::string& header, std::uint64_t value) const {
    std::string digits = fmt::format("{:0{}o}", value, size - 1);
    if (digits.size() >= size) {
      digits.assign(size, static_cast<char>(kBinaryMark));
      for (std::size_t i = size - 1; i > 0; --i, value >>= 8U) digits[i] = static_cast<char>(value);
    }
    set(header, digits);
  }
};

constexpr Field kPath{0, 100};
constexpr Field kMode{100, 8};
constexpr Field kOwner{108, 8};
constexpr Field kGroup{116, 8};
constexpr Field kSize{124, 12};
constexpr Field kModified{136, 12};
constexpr Field kChecksum{148, 8};
constexpr Field kType{156, 1};
constexpr Field kLink{157, 100};
constexpr Field kMagic{257, 8};
constexpr Field kPathPrefix{345, 155};

std::uint64_t checksum_of(std::string header) {
  kChecksum.set(header, std::string(kChecksum.size, ' '));
  return std::accumulate(header.begin(), header.end(), std::uint64_t{0},
                         [](std::uint64_t sum, unsigned char byte) { return sum + byte; });
}

std::size_t padding_after(std::uint64_t size) {
  return (kBlockSize - (size % kBlockSize)) % kBlockSize;
}

Failure malformed(std::string cause) {
  return fail(ErrorCode::kIo, "cannot read the archive from the container", std::move(cause),
              "try again");
}

using Overrides = std::map<std::string, std::string, std::less<>>;

// Each is "LENGTH KEY=VALUE\n".
Result<void> add_pax_records(std::string_view text, Overrides& overrides) {
  while (!text.empty()) {
    const std::size_t space = text.find(' ');
    const std::size_t equals = text.find('=');
    const auto length = static_cast<std::size_t>(parse_integer(text.substr(0, space)).value_or(0));
    if (length > text.size() || equals >= length - 1 || length == 0 || space > equals) {
      return malformed("a header is malformed");
    }
    overrides[std::string(text.substr(space + 1, equals - space - 1))] =
        text.substr(equals + 1, length - equals - 2);
    text.remove_prefix(length);
  }
  return {};
}

void override_with(const Overrides& overrides, TarMember& member) {
  for (const auto& [key, value] : overrides) {
    const std::int64_t number = parse_integer(value.substr(0, value.find('.'))).value_or(0);
    if (key == "path") member.path = value;
    if (key == "linkpath") member.link = value;
    if (key == "size") member.size = static_cast<std::uint64_t>(number);
    if (key == "uid") member.permissions.owner = static_cast<std::uint32_t>(number);
    if (key == "gid") member.permissions.group = static_cast<std::uint32_t>(number);
    if (key == "mtime") member.modified = number;
    if (key.starts_with(kAttributeKey)) member.attributes[key.substr(kAttributeKey.size())] = value;
  }
}

std::string block_for(const TarMember& member) {
  std::string header(kBlockSize, '\0');
  kPath.set(header, member.path);
  kMode.set(header, member.permissions.mode);
  kOwner.set(header, member.permissions.owner);
  kGroup.set(header, member.permissions.group);
  kSize.set(header, member.size);
  kModified.set(header, static_cast<std::uint64_t>(std::max<std::int64_t>(member.modified, 0)));
  header[kType.offset] = static_cast<char>(member.type);
  kLink.set(header, member.link);
  kMagic.set(header, "ustar  ");  // GNU's format, whose names are plain bytes.
  kChecksum.set(header, checksum_of(header));
  return header;
}

std::string extension_for(Type type, const std::string& text, const Field& field) {
  if (text.size() < field.size) return {};
  const std::size_t size = text.size() + 1;
  return block_for({.path = "././@LongLink", .type = type, .size = size}) + text + '\0' +
         tar_padding(size);
}

std::string extension_for(const Attributes& attributes) {
  if (attributes.empty()) return {};
  std::string records;
  for (const auto& [name, value] : attributes) {
    const std::string record = fmt::format(" {}{}={}\n", kAttributeKey, name, value);
    // The length counts its own digits.
    const std::size_t estimate = record.size() + std::to_string(record.size()).size();
    records += std::to_string(record.size() + std::to_string(estimate).size()) + record;
  }
  return block_for({.path = "././@PaxHeader", .type = kPaxRecords, .size = records.size()}) +
         records + tar_padding(records.size());
}

}  // namespace

Result<std::optional<TarMember>> TarReader::next() {
  Overrides overrides;
  while (std::optional<TarMember> member = TRY(next_header())) {
    if (member->type == kPaxRecords) {
      TRY(add_pax_records(TRY(read_text(member->size)), overrides));
    } else if (member->type == kLongPath || member->type == kLongLink) {
      const std::string text = TRY(read_text(member->size));
      overrides[member->type == kLongPath ? "path" : "linkpath"] = text.substr(0, text.find('\0'));
    } else {
      override_with(overrides, *member);
      if (member->type != Type::kFile) member->size = 0;
      unread_ = member->size + padding_after(member->size);
      return member;
    }
  }
  return std::nullopt;
}

Result<void> TarReader::read(std::span<char> buffer) {
  unread_ -= buffer.size();
  return fill(buffer);
}

Result<void> TarReader::fill(std::span<char> buffer) {
  while (!buffer.empty()) {
    const std::size_t size = TRY(source_(buffer));
    if (size == 0) return malformed("it breaks off");
    buffer = buffer.subspan(size);
  }
  return {};
}

Result<std::optional<TarMember>> TarReader::next_header() {
  while (unread_ > 0) TRY(read_text(std::min<std::uint64_t>(unread_, kMaxTextSize)));
  std::string header(kBlockSize, '\0');
  TRY(fill(header));
  if (header.find_first_not_of('\0') == std::string::npos) return std::nullopt;
  if (kChecksum.number(header) != checksum_of(header)) return malformed("a header is malformed");
  const auto small = [&](const Field& field) {
    return static_cast<std::uint32_t>(field.number(header));
  };
  TarMember member{.path = kPath.text(header),
                   .type = header[kType.offset] == '\0' ? Type::kFile : Type{header[kType.offset]},
                   .permissions = {small(kMode) & ALLPERMS, small(kOwner), small(kGroup)},
                   .size = kSize.number(header),
                   .modified = static_cast<std::int64_t>(kModified.number(header)),
                   .link = kLink.text(header)};
  if (kMagic.text(header) == "ustar" && !kPathPrefix.text(header).empty()) {
    member.path = kPathPrefix.text(header) + "/" + member.path;
  }
  unread_ = member.size + padding_after(member.size);
  return member;
}

Result<std::string> TarReader::read_text(std::uint64_t size) {
  if (size > kMaxTextSize) return malformed("a header is too long");
  std::string text(size, '\0');
  TRY(read(text));
  return text;
}

std::string tar_header(const TarMember& member) {
  return extension_for(member.attributes) + extension_for(kLongPath, member.path, kPath) +
         extension_for(kLongLink, member.link, kLink) + block_for(member);
}

std::string tar_padding(std::uint64_t size) {
  std::string zeros(padding_after(size), '\0');
  return zeros;
}

std::string tar_end() {
  std::string zeros(2 * kBlockSize, '\0');
  return zeros;
}

}  // namespace agents::handlers::container
