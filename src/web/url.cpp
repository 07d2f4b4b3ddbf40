#include "web/url.hpp"

#include <algorithm>
#include <cstdint>

#include "base/percent.hpp"
#include "base/text.hpp"

namespace agents::web {
namespace {

constexpr std::int64_t kLastPage = 1'000'000'000;

std::string form_decoded(std::string_view text) {
  return percent_decoded(replace_all(text, "+", " "));
}

}  // namespace

Url::Url(std::string path, std::initializer_list<Parameter> parameters) : path_(std::move(path)) {
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) add(name, value);
  }
}

Url Url::parse(std::string_view target) {
  const std::size_t mark = target.find('?');
  Url url(std::string(target.substr(0, mark)));
  if (mark == std::string_view::npos) return url;
  for (const std::string_view pair : split(target.substr(mark + 1), '&')) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string_view::npos) continue;
    url.add(form_decoded(pair.substr(0, equals)), form_decoded(pair.substr(equals + 1)));
  }
  return url;
}

std::string Url::value(std::string_view name) const {
  const auto found = std::ranges::find(parameters_, name, &Parameter::first);
  return found == parameters_.end() ? "" : found->second;
}

std::vector<std::string> Url::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const auto& [each, value] : parameters_) {
    if (each == name) found.push_back(value);
  }
  return found;
}

std::size_t Url::page() const {
  const std::int64_t number = parse_integer(value("page")).value_or(1);
  return static_cast<std::size_t>(std::clamp<std::int64_t>(number, 1, kLastPage));
}

Url Url::with(std::string name, std::string value) const {
  Url url = *this;
  std::erase_if(url.parameters_, [&](const Parameter& each) { return each.first == name; });
  if (!value.empty()) url.add(std::move(name), std::move(value));
  return url;
}

void Url::add(std::string name, std::string value) {
  parameters_.emplace_back(std::move(name), std::move(value));
}

std::string Url::text() const {
  std::string text = path_;
  char separator = '?';
  for (const auto& [name, value] : parameters_) {
    text += std::exchange(separator, '&') + strictly_encoded(name) + "=" +
            strictly_encoded(value, "-._~/");
  }
  return text;
}

}  // namespace agents::web
