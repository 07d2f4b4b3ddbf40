#include "remote/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ctime>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace agents::remote {
namespace {

constexpr std::size_t kWriterDigits = 16;
constexpr std::size_t kTimeDigits = 9;
constexpr std::size_t kGenerationDigits = 8;

std::string_view file_of(std::string_view name) {
  return name.substr(name.find('/') + 1);
}

std::int64_t hex_value(std::string_view digits) {
  std::int64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, 16);
  return value;
}

}  // namespace

bool is_hex(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_object_in(std::string_view folder, std::string_view name) {
  return name.starts_with(folder) && is_hex(name.substr(folder.size()), kNameDigits);
}

Result<Listing> list_objects(Storage& storage, std::string_view folder, const Context& context) {
  Listing listing = TRY(storage.list(folder, context));
  std::erase_if(listing, [&](const auto& object) { return !is_object_in(folder, object.first); });
  return listing;
}

Writer::Writer() : id_(random_hex(kWriterDigits)) {}

std::string Writer::new_name(std::string_view folder) {
  return fmt::format("{}{}{:09x}{:07x}", folder, id_, std::time(nullptr), names_++);
}

std::string_view writer_of(std::string_view name) {
  return file_of(name).substr(0, kWriterDigits);
}

std::int64_t time_of(std::string_view name) {
  return hex_value(file_of(name).substr(kWriterDigits, kTimeDigits));
}

std::string name_after(const Listing& removals) {
  const std::int64_t last =
      removals.empty() ? 0
                       : hex_value(file_of(removals.rbegin()->first).substr(0, kGenerationDigits));
  return fmt::format("{}{:08x}{}", kRemovals, std::min<std::int64_t>(last + 1, UINT32_MAX),
                     random_hex(kNameDigits - kGenerationDigits));
}

Failure damaged_object(std::string_view name, std::string cause) {
  return fail(ErrorCode::kDamaged, "the remote's object " + quote(name) + " is damaged",
              std::move(cause));
}

}  // namespace agents::remote
