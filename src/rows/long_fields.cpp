#include "rows/long_fields.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace agents::rows {
namespace {

// No stored field has this escape.
std::string stand_in_for(std::string_view field) {
  return "\\L" + to_hex(Fingerprint::of(field).view());
}

}  // namespace

std::string_view abridged(std::string_view line, std::string& room,
                          std::span<const std::size_t> spared) {
  if (line.size() < kLongValueBytes) return line;
  room.clear();
  for (std::size_t place = 0; const std::string_view field : split(line, '\t')) {
    if (place > 0) room += '\t';
    if (field.size() < kLongValueBytes || std::ranges::count(spared, place) > 0) {
      room += field;
    } else {
      room += stand_in_for(field);
    }
    ++place;
  }
  return room;
}

Result<std::string_view> LongFields::abridge(std::string_view line, std::string& room) {
  if (line.size() < kLongValueBytes) return line;
  const std::vector<std::string_view> fields = split(line, '\t');
  const std::vector<std::string_view> brief = split(abridged(line, room), '\t');
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].size() < kLongValueBytes || by_stand_in_.contains(brief[i])) continue;
    std::string ticket = TRY(values_.put(fields[i]));
    by_stand_in_.emplace(brief[i], Kept{std::move(ticket), fields[i].size()});
  }
  return room;
}

Result<std::string_view> LongFields::expand(std::string_view line, std::string& room) const {
  if (by_stand_in_.empty()) return line;
  const std::vector<std::string_view> fields = split(line, '\t');
  std::size_t long_bytes = 0;
  for (const std::string_view field : fields) {
    const auto kept = by_stand_in_.find(field);
    if (kept != by_stand_in_.end()) long_bytes += kept->second.size;
  }
  if (long_bytes == 0) return line;
  room.clear();
  room.reserve(line.size() + long_bytes);
  for (const std::string_view field : fields) {
    if (const auto kept = by_stand_in_.find(field); kept != by_stand_in_.end()) {
      TRY(values_.append_to(room, kept->second.ticket));
    } else {
      room += field;
    }
    room += '\t';
  }
  room.pop_back();
  return room;
}

}  // namespace agents::rows
