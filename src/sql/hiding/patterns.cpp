#include "sql/hiding/patterns.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/patterns.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace agents::sql {
namespace {

// PostgreSQL keeps 63 bytes, less any part of a character.
constexpr std::size_t kSignificantBytes = 60;

std::string without_case_and_accents(std::string_view name) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(name.data()), std::ssize(name), &mapped,
      // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags.
      static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK));
  const std::unique_ptr<void, decltype(&std::free)> owner(mapped, &std::free);
  if (size <= 0) return to_lower(name);
  return {reinterpret_cast<const char*>(mapped), static_cast<std::size_t>(size)};
}

// A dot between double quotes is part of a name.
std::vector<std::string> parts_of_pattern(std::string_view text) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char c : text) {
    if (c == '"' || c == '`') {
      quoted = !quoted;
    } else if (c == '.' && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  for (std::string& part : parts) part = folded(part);
  return parts;
}

bool fits(const std::string& glob, const std::string& name) {
  return name.empty() || glob_matches(glob, name);
}

}  // namespace

std::string folded(std::string_view name) {
  name = name.substr(
      0, name.size() > kSignificantBytes ? character_start(name, kSignificantBytes) : name.size());
  const bool is_ascii =
      std::ranges::all_of(name, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
  return is_ascii ? to_lower(name) : without_case_and_accents(name);
}

ColumnPatterns::ColumnPatterns(const std::vector<std::string>& patterns) {
  for (const std::string& each : patterns) {
    const std::string_view text = trim(each);
    const bool hides = !text.starts_with('!');
    const std::vector<std::string> parts = parts_of_pattern(text.substr(hides ? 0 : 1));
    Pattern pattern{.column = parts.back(), .hides = hides};
    if (parts.size() > 1) pattern.table = parts[parts.size() - 2];
    if (parts.size() > 2) pattern.schema = parts[parts.size() - 3];
    if (parts.size() == 1) patterns_.push_back({.table = parts.back(), .hides = hides});
    patterns_.push_back(std::move(pattern));
  }
  std::ranges::reverse(patterns_);
}

std::optional<bool> ColumnPatterns::decide(const std::string& schema, const std::string& table,
                                           const std::string& column) const {
  const auto last = std::ranges::find_if(patterns_, [&](const Pattern& each) {
    // What is shown of one table says nothing of any other.
    if (table.empty() && !each.hides && each.table != "*") return false;
    return fits(each.schema, schema) && fits(each.table, table) &&
           glob_matches(each.column, column);
  });
  return last == patterns_.end() ? std::nullopt : std::optional(last->hides);
}

bool ColumnPatterns::names_table(const std::string& table) const {
  return std::ranges::any_of(
      patterns_, [&](const Pattern& each) { return each.hides && fits(each.table, table); });
}

bool ColumnPatterns::singles_out(const std::string& column) const {
  return std::ranges::any_of(patterns_, [&](const Pattern& each) {
    return each.hides && each.column != "*" && glob_matches(each.column, column);
  });
}

void ColumnPatterns::widen_to_strangers(const std::vector<std::string>& tables) {
  for (Pattern& pattern : patterns_) {
    const auto is_named = [&](const std::string& table) { return fits(pattern.table, table); };
    if (pattern.hides && pattern.column != "*" && std::ranges::none_of(tables, is_named)) {
      pattern.table = "*";
    }
  }
}

}  // namespace agents::sql
