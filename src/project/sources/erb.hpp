#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "project/sources/source.hpp"

namespace agents::project {

// YAML with embedded Ruby. Of Ruby it understands what reads ENV, with defaults and conditions.
class ErbTemplate {
 public:
  // `dotenv` must outlive it.
  ErbTemplate(std::string_view text, const types::Dotenv& dotenv);

  // With the same lines, and a plain word in the place of each expression.
  [[nodiscard]] const std::string& yaml() const { return yaml_; }
  // A scalar of that YAML. Nothing if only running the Ruby would tell.
  [[nodiscard]] std::optional<Setting> evaluate(std::string_view scalar) const;

 private:
  enum class Branch { kTaken, kSkipped, kUnknown };

  void add_text(std::string_view text);
  void add_statement(std::string_view code);
  std::string word_for(std::string_view code);

  const types::Dotenv& dotenv_;
  std::string yaml_;
  std::vector<std::string> expressions_;
  std::vector<Branch> branches_;
};

}  // namespace agents::project
