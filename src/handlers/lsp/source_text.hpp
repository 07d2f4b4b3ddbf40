#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agents::lsp {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// What a column counts.
enum class Unit { kUtf16, kCodePoint };

// Both count from 0.
struct Position {
  std::size_t line = 0;
  std::size_t column = 0;
};

// Offsets in a SourceText's text(); `end` is not part of it.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] bool holds(std::size_t offset) const { return begin <= offset && offset < end; }
};

// A file's bytes, and the text that a server is shown for them.
class SourceText {
 public:
  explicit SourceText(std::string bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  // Valid UTF-8: the bytes without a byte-order mark, and without stray bytes.
  [[nodiscard]] std::string_view text() const { return text_; }
  // The bytes without a byte-order mark. Offsets in text() hold for it too.
  [[nodiscard]] std::string_view body() const;
  [[nodiscard]] std::string_view slice(Span span) const;

  [[nodiscard]] std::size_t line_count() const { return line_starts_.size(); }
  // Without its line end.
  [[nodiscard]] std::string_view line(std::size_t number) const;

  // A position past the end of its line, or of the text, means that end. Nothing for one in the
  // middle of a character.
  [[nodiscard]] std::optional<std::size_t> offset_of(Position position, Unit unit) const;
  [[nodiscard]] Position position_of(std::size_t offset, Unit unit = Unit::kCodePoint) const;

  // Empty if no word is there.
  [[nodiscard]] Span word_at(std::size_t offset) const;

 private:
  std::string bytes_;
  std::string text_;
  std::vector<std::size_t> line_starts_;
};

// Valid UTF-8 of the same size, with `?` for each stray byte.
[[nodiscard]] std::string without_stray_bytes(std::string_view bytes);

// The size of the character that starts with this byte, in valid UTF-8.
[[nodiscard]] std::size_t character_size(char first);

// Whether `word` stands at `offset`, and not as a part of a longer word.
[[nodiscard]] bool has_word_at(std::string_view text, std::size_t offset, std::string_view word);
[[nodiscard]] std::vector<std::size_t> find_word(std::string_view text, std::string_view word);

}  // namespace agents::lsp
