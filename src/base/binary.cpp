#include "base/binary.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace agents {
namespace {

struct Signature {
  std::string_view bytes;
  std::string_view kind;
  std::size_t offset = 0;
  bool may_look_like_text = false;
};

constexpr auto kSignatures = std::to_array<Signature>({{"PAR1", "a Parquet file"},
                                                       {"SQLite format 3", "a SQLite database"},
                                                       {"DUCK", "a DuckDB database", 8},
                                                       {"\x89PNG", "a PNG image"},
                                                       {"\xff\xd8\xff", "a JPEG image"},
                                                       {"GIF8", "a GIF image"},
                                                       {"%PDF-", "a PDF document", 0, true},
                                                       {"PK\x03\x04", "a ZIP archive"},
                                                       {"\x1f\x8b", "compressed with gzip"},
                                                       {"\x28\xb5\x2f\xfd", "compressed with zstd"},
                                                       {"\177ELF", "a program or library"},
                                                       {"\xff\xfe", "text in UTF-16", 0, true},
                                                       {"\xfe\xff", "text in UTF-16", 0, true}});

// Logs have escapes and backspaces, and old sources have form feeds.
bool is_foreign_to_text(char c) {
  return static_cast<unsigned char>(c) < ' ' && !contains("\a\b\t\n\v\f\r\x1b", c);
}

}  // namespace

std::optional<std::string_view> binary_kind(std::string_view start) {
  start = start.substr(0, kSniffedBytes);
  // Random bytes have one in ten. A file whose fields end in \x01 can have as many, but is ASCII.
  const auto foreign = static_cast<std::size_t>(std::ranges::count_if(start, is_foreign_to_text));
  const auto high = static_cast<std::size_t>(
      std::ranges::count_if(start, [](char c) { return static_cast<unsigned char>(c) > 0x7f; }));
  const bool binary = contains(start, '\0') || std::min(foreign, high) * 20 > start.size();
  for (const Signature& signature : kSignatures) {
    if ((binary || signature.may_look_like_text) && start.size() > signature.offset &&
        start.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.kind;
    }
  }
  if (binary) return "a binary file";
  return std::nullopt;
}

}  // namespace agents
