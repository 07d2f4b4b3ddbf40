#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/mysql/schema/metadata.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// How one column's values become stored text, and SQL again, with no bit lost. For a pinned
// session.
class ColumnFormat {
 public:
  explicit ColumnFormat(const ColumnInfo& column);

  [[nodiscard]] const rows::Column& stored() const { return stored_; }
  // The expression that gives the stored text, but for the types in JSON, which the second gives.
  [[nodiscard]] const std::string& selection() const { return selection_; }
  [[nodiscard]] const std::string& json_types() const { return json_types_; }
  // Whether the server converts its text, and then warns of what has no equivalent.
  [[nodiscard]] bool is_converted() const { return converted_; }
  // Whether the selection gave this because the value is too long for the server to hand over.
  [[nodiscard]] bool is_cut_off(std::string_view selected) const;

  void append_literal(std::string& sql, const std::optional<std::string>& value) const;
  // A condition that holds for that value alone, whatever the collation.
  void append_exact_match(std::string& sql, const std::optional<std::string>& value) const;
  [[nodiscard]] bool can_be_sliced() const;
  // Hands over expressions of at most about `size` bytes, which give the value of a stored field
  // when they are concatenated.
  Result<void> for_each_slice(std::string_view field, std::size_t size, const ByteSink& sink) const;

 private:
  enum class Literal { kNumber, kReal, kText, kBytes, kJson };

  // The character set of the value's literal. It removes a mark from the value.
  std::string_view take_introducer(std::string_view& value) const;

  rows::Column stored_;
  std::string selection_;
  std::string json_types_;
  std::string character_set_;
  Literal literal_ = Literal::kText;
  bool converted_ = false;
};

}  // namespace agents::engines::mysql
