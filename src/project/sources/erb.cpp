#include "project/sources/erb.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents::project {
namespace {

constexpr std::string_view kOpening = "ERB_EXPRESSION_";
constexpr std::string_view kClosing = "_END";
constexpr int kDeepestRuby = 16;
constexpr std::size_t kDeepestBlock = 64;
constexpr std::size_t kLongestSetting = std::size_t{1} << 20U;

// Reads one expression. Its value is nothing for nil.
class RubyReader {
 public:
  using Value = std::optional<std::string>;

  RubyReader(std::string_view code, const types::Dotenv& dotenv) : code_(code), dotenv_(dotenv) {}

  Value read() {
    Value value = alternatives(0);
    understood = understood && trim(code_).empty();
    return value;
  }

  bool understood = true;
  std::vector<std::string> variables;

 private:
  bool take(std::string_view word) {
    code_ = trim(code_);
    if (!code_.starts_with(word)) return false;
    code_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) { understood = take(word) && understood; }

  Value alternatives(int depth) {
    understood = understood && depth < kDeepestRuby;
    if (!understood) return std::nullopt;
    Value value = with_methods(term(depth));
    while (understood && take("||")) {
      Value other = with_methods(term(depth));
      if (!value) value = std::move(other);
    }
    return value;
  }

  Value with_methods(Value value) {
    if (take(".presence") || take(".present?")) {
      if (trim(value.value_or("")).empty()) value.reset();
    } else if (take(".to_s") || take(".to_i")) {
      value = value.value_or("");
    }
    return value;
  }

  Value variable(const Value& name) {
    if (!name) return std::nullopt;
    const auto value = dotenv_.find(variables.emplace_back(*name));
    understood = understood && value.has_value();
    return value.value_or(std::nullopt);
  }

  Value fetch(int depth) {
    const bool in_brackets = take("(");
    const Value value = variable(alternatives(depth + 1));
    Value otherwise = take(",") ? alternatives(depth + 1) : std::nullopt;
    if (in_brackets) expect(")");
    if (take("{")) {
      otherwise = alternatives(depth + 1);
      expect("}");
    }
    return value ? value : otherwise;
  }

  Value term(int depth) {
    if (take("ENV.fetch")) return fetch(depth);
    if (take("ENV[")) {
      Value value = variable(alternatives(depth + 1));
      expect("]");
      return value;
    }
    if (take("nil")) return std::nullopt;
    if (take("Rails.env")) return "development";
    const bool is_quoted = code_.find_first_of("'\"") == 0;
    const std::size_t end = is_quoted
                                ? code_.find(code_.front(), 1)
                                : std::min(code_.find_first_not_of("0123456789"), code_.size());
    const std::string_view text = is_quoted ? code_.substr(1, end - 1) : code_.substr(0, end);
    understood = understood && end != 0 && end != std::string_view::npos && !contains(text, "#{") &&
                 !contains(text, '\\');
    if (understood) code_.remove_prefix(end + (is_quoted ? 1 : 0));
    return std::string(text);
  }

  std::string_view code_;
  const types::Dotenv& dotenv_;
};

}  // namespace

ErbTemplate::ErbTemplate(std::string_view text, const types::Dotenv& dotenv) : dotenv_(dotenv) {
  for (;;) {
    const std::size_t start = text.find("<%");
    const std::size_t end = start == std::string_view::npos ? start : text.find("%>", start + 2);
    if (end == std::string_view::npos) break;
    add_text(text.substr(0, start));
    std::string_view code = text.substr(start + 2, end - start - 2);
    const auto lines = static_cast<std::size_t>(std::ranges::count(code, '\n'));
    if (code.ends_with('-')) code.remove_suffix(1);
    if (code.starts_with('=')) {
      add_text(word_for(code.substr(1)));
    } else if (!code.starts_with('#')) {
      add_statement(trim(code.substr(code.starts_with('-') ? 1 : 0)));
    }
    yaml_.append(lines, '\n');
    text.remove_prefix(end + 2);
  }
  add_text(text);
}

std::string ErbTemplate::word_for(std::string_view code) {
  expressions_.emplace_back(code);
  return std::string(kOpening) + std::to_string(expressions_.size() - 1) + std::string(kClosing);
}

void ErbTemplate::add_text(std::string_view text) {
  if (std::ranges::count(branches_, Branch::kSkipped) > 0) {
    yaml_.append(static_cast<std::size_t>(std::ranges::count(text, '\n')), '\n');
    return;
  }
  if (std::ranges::count(branches_, Branch::kUnknown) == 0) {
    yaml_ += text;
    return;
  }
  // A value under a condition that is not understood is not known either.
  for (const char c : text) {
    if (c == '\n') {
      const std::size_t line = yaml_.rfind('\n') + 1;
      const std::size_t colon = yaml_.find(": ", line);
      const std::string_view value =
          colon == std::string::npos ? "" : trim(std::string_view(yaml_).substr(colon + 1));
      if (!value.empty() && !contains("&*#", value.front())) {
        yaml_.resize(colon + 2);
        yaml_ += word_for("?");
      }
    }
    yaml_ += c;
  }
}

void ErbTemplate::add_statement(std::string_view code) {
  const std::string_view word = code.substr(0, code.find(' '));
  if ((word == "if" || word == "unless") && branches_.size() < kDeepestBlock) {
    RubyReader condition(code.substr(word.size()), dotenv_);
    const bool holds = condition.read().has_value() == (word == "if");
    branches_.push_back(holds ? Branch::kTaken : Branch::kSkipped);
    if (!condition.understood) branches_.back() = Branch::kUnknown;
  } else if (word == "case" || code.ends_with(" do") || code.ends_with('|')) {
    if (branches_.size() < kDeepestBlock) branches_.push_back(Branch::kUnknown);
  } else if (branches_.empty()) {
    return;
  } else if (word == "end") {
    branches_.pop_back();
  } else if (word == "elsif") {
    branches_.back() = Branch::kUnknown;
  } else if (word == "else" && branches_.back() != Branch::kUnknown) {
    branches_.back() = branches_.back() == Branch::kTaken ? Branch::kSkipped : Branch::kTaken;
  }
}

std::optional<Setting> ErbTemplate::evaluate(std::string_view scalar) const {
  Setting setting;
  for (auto start = scalar.find(kOpening); start != std::string_view::npos;
       start = scalar.find(kOpening)) {
    setting.text += scalar.substr(0, start);
    scalar.remove_prefix(start + kOpening.size());
    const std::size_t end = scalar.find(kClosing);
    const auto index = static_cast<std::size_t>(parse_integer(scalar.substr(0, end)).value_or(-1));
    if (end == std::string_view::npos || index >= expressions_.size()) return std::nullopt;
    RubyReader reader(expressions_[index], dotenv_);
    setting.text += reader.read().value_or("");
    if (!reader.understood || setting.text.size() > kLongestSetting) return std::nullopt;
    std::ranges::move(reader.variables, std::back_inserter(setting.variables));
    scalar.remove_prefix(end + kClosing.size());
  }
  setting.text += scalar;
  return setting;
}

}  // namespace agents::project
