#include "handlers/lsp/source_text.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::lsp {
namespace {

std::size_t units_of(char first, Unit unit) {
  return unit == Unit::kUtf16 && character_size(first) == 4 ? 2 : 1;
}

}  // namespace

SourceText::SourceText(std::string bytes)
    : bytes_(std::move(bytes)), text_(without_stray_bytes(body())), line_starts_{0} {
  for (std::size_t i = 0; i < text_.size(); ++i) {
    if (text_[i] == '\n' || (text_[i] == '\r' && text_[i + 1] != '\n')) {
      line_starts_.push_back(i + 1);
    }
  }
}

std::string_view SourceText::body() const {
  const std::string_view all = bytes_;
  return all.substr(all.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

std::string_view SourceText::slice(Span span) const {
  return text().substr(span.begin, span.end - span.begin);
}

std::string_view SourceText::line(std::size_t number) const {
  const std::string_view rest = text().substr(line_starts_.at(number));
  return rest.substr(0, rest.find_first_of("\r\n"));
}

std::optional<std::size_t> SourceText::offset_of(Position position, Unit unit) const {
  if (position.line >= line_count()) return text_.size();
  const std::string_view content = line(position.line);
  std::size_t offset = 0;
  std::size_t column = 0;
  while (offset < content.size() && column < position.column) {
    column += units_of(content[offset], unit);
    offset += character_size(content[offset]);
  }
  if (column > position.column) return std::nullopt;
  return line_starts_[position.line] + offset;
}

Position SourceText::position_of(std::size_t offset, Unit unit) const {
  const auto start = std::ranges::upper_bound(line_starts_, offset) - 1;
  Position position{.line = static_cast<std::size_t>(start - line_starts_.begin())};
  for (std::size_t i = *start; i < offset; i += character_size(text_[i])) {
    position.column += units_of(text_[i], unit);
  }
  return position;
}

Span SourceText::word_at(std::size_t offset) const {
  Span word{offset, offset};
  while (word.end < text_.size() && is_word_byte(text_[word.end])) ++word.end;
  while (word.end > offset && word.begin > 0 && is_word_byte(text_[word.begin - 1])) --word.begin;
  return word;
}

std::string without_stray_bytes(std::string_view bytes) {
  std::string text(bytes);
  if (is_utf8(text)) return text;
  for (std::size_t i = 0; i < text.size(); i += character_size(text[i])) {
    if (!is_utf8(bytes.substr(i, character_size(text[i])))) text[i] = '?';
  }
  return text;
}

std::size_t character_size(char first) {
  const auto byte = static_cast<unsigned char>(first);
  if (byte < 0xc0) return 1;
  if (byte < 0xe0) return 2;
  return byte < 0xf0 ? 3 : 4;
}

bool has_word_at(std::string_view text, std::size_t offset, std::string_view word) {
  const std::size_t end = offset + word.size();
  return !word.empty() && end <= text.size() && text.substr(offset, word.size()) == word &&
         (offset == 0 || !is_word_byte(text[offset - 1])) &&
         (end == text.size() || !is_word_byte(text[end]));
}

std::vector<std::size_t> find_word(std::string_view text, std::string_view word) {
  std::vector<std::size_t> offsets;
  for (auto at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    if (has_word_at(text, at, word)) offsets.push_back(at);
  }
  return offsets;
}

}  // namespace agents::lsp
