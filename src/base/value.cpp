#include "agents/value.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "base/value_text.hpp"

namespace agents {
namespace {

struct ToText {
  std::string operator()(Null /*null*/) const { return "NULL"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(std::int64_t value) const { return std::to_string(value); }
  std::string operator()(const Bytes& value) const { return "0x" + to_hex(value.data); }

  std::string operator()(const std::string& value) const {
    return is_utf8(value) ? value : "0x" + to_hex(value);
  }

  std::string operator()(double value) const {
    if (std::isnan(value)) return "NaN";
    if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
    std::string text = fmt::format("{}", value);  // The shortest form that reads back the same.
    if (text.find_first_of(".e") == std::string::npos) text += ".0";
    return text;
  }
};

}  // namespace

std::string to_text(const Value& value) {
  return std::visit(ToText{}, value);
}

std::string to_quoted_text(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr && is_utf8(*text) ? quote(*text) : to_text(value);
}

}  // namespace agents
