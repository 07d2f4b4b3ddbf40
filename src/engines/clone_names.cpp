#include "engines/clone_names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "types/settings.hpp"

namespace agents::engines {
namespace {

constexpr std::size_t kLongestName = 63;
constexpr std::size_t kIdDigits = 16;
constexpr std::string_view kMark = "_sandbox_";

}  // namespace

// Such a name needs no quoting in SQL or in a URL.
std::string clone_prefix(std::string_view original) {
  std::string stem = to_lower(original.substr(0, kLongestName - kMark.size() - kIdDigits));
  std::ranges::replace_if(stem, [](char c) { return !is_alphanumeric(c); }, '_');
  if (!stem.empty() && is_digit(stem.front())) stem.front() = '_';
  return stem.append(kMark);
}

Settings clone_settings(const HandlerConfig& config, const std::string& database,
                        std::string_view id) {
  const std::string first = types::setting(config, kCloneOf);
  const std::string& original = first.empty() ? database : first;
  return {{"dbname", clone_prefix(original).append(id)}, {kCloneOf, original}};
}

bool is_made_already(const std::filesystem::path& folder) {
  std::error_code error;
  return !std::filesystem::is_empty(folder, error) && !error;
}

Result<void> check_is_clone(std::string_view database, std::string_view clone_of) {
  const std::string prefix = clone_prefix(clone_of);
  if (!clone_of.empty() && database != clone_of && database.starts_with(prefix) &&
      database.size() == prefix.size() + kIdDigits &&
      database.find_first_not_of("0123456789abcdef", prefix.size()) == std::string_view::npos) {
    return {};
  }
  return fail(ErrorCode::kInvalidArgument,
              "the database " + quote(database) + " is not a sandbox, so it is not dropped");
}

}  // namespace agents::engines
