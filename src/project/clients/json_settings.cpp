// Nothing records which containers were there before, so their layout tells: an empty one that we
// fill keeps its closing bracket where it was, and one that we make has it on a line of its own.

#include "project/clients/json_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::project {
namespace {

// That of the line which holds `offset`.
std::string indent_at(std::string_view text, std::size_t offset) {
  const std::size_t start = text.rfind('\n', offset) + 1;
  return std::string(text.substr(start, text.find_first_not_of(" \t", start) - start));
}

std::size_t start_of_space_before(std::string_view text, std::size_t offset) {
  return text.find_last_not_of(" \t\r\n", offset - 1) + 1;
}

SettingPath parent_of(SettingPath path) {
  path.pop_back();
  return path;
}

// Of two members with one key, the last counts.
std::size_t index_of(const std::vector<JsonItem>& items, const std::string& step) {
  if (items.front().key.empty()) return std::stoul(step);
  std::size_t index = items.size() - 1;
  while (index > 0 && Setting::parse(items[index].key) != step) --index;
  return index;
}

}  // namespace

bool is_same_setting(const Setting& a, const Setting& b) {
  if (!a.is_structured() || a.type() != b.type() || a.size() != b.size()) return a == b;
  if (a.is_array()) return std::equal(a.begin(), a.end(), b.begin(), is_same_setting);
  for (auto member = a.begin(); member != a.end(); ++member) {
    if (!b.contains(member.key()) || !is_same_setting(*member, b[member.key()])) return false;
  }
  return true;
}

Result<JsonSettings> JsonSettings::read(const fs::path& path, JsonSyntax syntax) {
  JsonSettings settings(TRY(SettingsFile::read(path)), syntax);
  settings.text_ = settings.file_.text.value_or("");
  if (trim(settings.text_).empty()) settings.text_ = "{\n}\n";
  TRY(settings.parse());
  if (!settings.root_.is_object()) return settings.file_.refusal(1, "it is not a JSON object");
  return settings;
}

Result<void> JsonSettings::parse() {
  plain_ = TRY(plain_json(text_, syntax_, file_));
  try {
    root_ = Setting::parse(plain_);
  } catch (const Setting::parse_error& error) {
    return file_.refusal(line_at(plain_, std::min(error.byte, plain_.size()) - 1),
                         "it is not valid JSON");
  } catch (const Setting::out_of_range&) {
    return file_.refusal(0, "a number in it is too large");
  }
  return {};
}

const Setting& JsonSettings::at(const SettingPath& path) const {
  static const Setting kNothing;
  const Setting* value = &root_;
  for (const std::string& step : path) {
    const auto index = static_cast<std::size_t>(parse_integer(step).value_or(-1));
    if (value->is_array() && index < value->size()) {
      value = &(*value)[index];
    } else if (value->contains(step)) {
      value = &(*value)[step];
    } else {
      return kNothing;
    }
  }
  return *value;
}

Result<void> JsonSettings::set(const SettingPath& path, const Setting& value) {
  const SettingPath parent = parent_of(path);
  if (at(parent).is_null()) return set(parent, Setting::object({{path.back(), value}}));
  if (!at(parent).is_object()) return not_a("an object", parent);
  if (!at(parent).contains(path.back())) return insert(parent, path.back(), value);
  if (is_same_setting(at(path), value)) return {};
  const JsonItem old = item_at(path);
  text_.replace(old.value, old.end - old.value, laid_out(value, indent_at(text_, old.begin)));
  changed_ = true;
  return parse();
}

Result<void> JsonSettings::append(const SettingPath& array, const Setting& value) {
  if (at(array).is_null()) return set(array, Setting::array({value}));
  if (!at(array).is_array()) return not_a("a list", array);
  return insert(array, "", value);
}

Result<void> JsonSettings::erase(SettingPath path) {
  do {
    TRY(cut(path));
    path.pop_back();
  } while (!path.empty() && is_left_over(item_at(path)));
  return {};
}

void JsonSettings::save(std::string purpose, ClientPlan& plan) const {
  if (!changed_) return;
  const bool is_gone = is_left_over(item_at({})) && trim(text_) == trim(plain_);
  file_.change_to(is_gone ? std::nullopt : std::optional(text_), std::move(purpose), plan);
}

JsonItem JsonSettings::item_at(const SettingPath& path) const {
  JsonItem item = json_root(plain_);
  for (const std::string& step : path) {
    const std::vector<JsonItem> items = json_items(plain_, item);
    item = items[index_of(items, step)];
  }
  return item;
}

bool JsonSettings::is_left_over(const JsonItem& container) const {
  const std::string inside = text_.substr(container.value + 1, container.end - container.value - 2);
  return trim(inside).empty() && contains(inside, '\n');
}

std::size_t JsonSettings::comma_after(const JsonItem& item) const {
  // A trailing comma is blank in the plain text, so this skips comments in the real one.
  for (std::size_t at = item.end;;) {
    at = text_.find_first_not_of(" \t\r\n", at);
    if (text_[at] != '/') return text_[at] == ',' ? at : std::string::npos;
    at = text_[at + 1] == '/' ? text_.find_first_of("\r\n", at) : text_.find("*/", at + 2) + 2;
  }
}

std::string JsonSettings::indent_unit() const {
  const std::vector<JsonItem> members = json_items(plain_, item_at({}));
  const std::string unit = members.empty() ? "" : indent_at(text_, members.front().begin);
  return unit.empty() ? "  " : unit;
}

std::string JsonSettings::laid_out(const Setting& value, const std::string& indent) const {
  const std::string unit = indent_unit();
  return replace_all(value.dump(static_cast<int>(unit.size()), unit.front()), "\n",
                     std::string(file_.newline()) + indent);
}

Failure JsonSettings::not_a(std::string_view kind, const SettingPath& path) const {
  return file_.refusal(line_at(text_, item_at(path).begin),
                       fmt::format("{} is not {}", quote(join(path, ".")), kind));
}

Result<void> JsonSettings::insert(const SettingPath& path, const std::string& key,
                                  const Setting& value) {
  const JsonItem container = item_at(path);
  const std::vector<JsonItem> items = json_items(plain_, container);
  const bool has_lines =
      !items.empty() && line_at(text_, items.back().begin) > line_at(text_, container.value);
  const std::string indent = has_lines ? indent_at(text_, items.back().begin)
                                       : indent_at(text_, container.value) + indent_unit();
  const bool has_comma = !items.empty() && comma_after(items.back()) != std::string::npos;
  text_.insert(start_of_space_before(text_, container.end - 1),
               fmt::format("{}{}{}{}{}", file_.newline(), indent,
                           key.empty() ? "" : Setting(key).dump() + ": ", laid_out(value, indent),
                           has_comma ? "," : ""));
  if (!items.empty() && !has_comma) text_.insert(items.back().end, ",");
  changed_ = true;
  return parse();
}

Result<void> JsonSettings::cut(const SettingPath& path) {
  const std::vector<JsonItem> items = json_items(plain_, item_at(parent_of(path)));
  const std::size_t index = index_of(items, path.back());
  const JsonItem& item = items[index];
  const std::size_t own_comma = comma_after(item);
  if (own_comma != std::string::npos) text_.erase(own_comma, 1);
  // The line break before it stays if it ends a comment, which would else take in what follows.
  std::size_t start = start_of_space_before(text_, item.begin);
  if (plain_[start - 1] != text_[start - 1] && !contains("\r\n", text_[item.end])) {
    start = item.begin;
  }
  const bool takes_earlier_comma = own_comma == std::string::npos && index > 0;
  const std::size_t earlier_comma = takes_earlier_comma ? comma_after(items[index - 1]) : 0;
  text_.erase(start, item.end - start);
  if (takes_earlier_comma) text_.erase(earlier_comma, 1);
  changed_ = true;
  return parse();
}

}  // namespace agents::project
