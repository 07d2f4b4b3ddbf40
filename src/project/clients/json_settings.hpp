#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "project/clients/json_layout.hpp"
#include "project/clients/settings_file.hpp"

namespace agents::project {

using Setting = nlohmann::ordered_json;
// From the root: the keys of members, and the indexes of elements in digits.
using SettingPath = std::vector<std::string>;

// Whatever the order of their members.
[[nodiscard]] bool is_same_setting(const Setting& a, const Setting& b);

// A JSON file that is edited as text, so that every other byte stays. Erasing what was added gives
// back the text that there was.
class JsonSettings {
 public:
  static Result<JsonSettings> read(const fs::path& path, JsonSyntax syntax);

  // Null if there is none. It lasts until the next change.
  [[nodiscard]] const Setting& at(const SettingPath& path) const;

  // These create the objects that lead there, and fail if something else stands in the way.
  Result<void> set(const SettingPath& path, const Setting& value);
  Result<void> append(const SettingPath& array, const Setting& value);
  // The containers that were made for it go too.
  Result<void> erase(SettingPath path);

  // Adds the changes to the plan. A file of which nothing is left is removed.
  void save(std::string purpose, ClientPlan& plan) const;

 private:
  JsonSettings(SettingsFile file, JsonSyntax syntax) : file_(std::move(file)), syntax_(syntax) {}

  Result<void> parse();
  [[nodiscard]] JsonItem item_at(const SettingPath& path) const;
  [[nodiscard]] bool is_left_over(const JsonItem& container) const;
  [[nodiscard]] std::size_t comma_after(const JsonItem& item) const;
  [[nodiscard]] std::string laid_out(const Setting& value, const std::string& indent) const;
  [[nodiscard]] std::string indent_unit() const;
  [[nodiscard]] Failure not_a(std::string_view kind, const SettingPath& path) const;
  Result<void> insert(const SettingPath& path, const std::string& key, const Setting& value);
  Result<void> cut(const SettingPath& path);

  SettingsFile file_;
  JsonSyntax syntax_;
  bool changed_ = false;
  std::string text_;
  std::string plain_;  // See plain_json().
  Setting root_;
};

}  // namespace agents::project
