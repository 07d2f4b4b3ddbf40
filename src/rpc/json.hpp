#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agents/result.hpp"

namespace agents::rpc {

// A value in a parsed document, or the absence of one. Cheap to copy, and it keeps the document
// alive. No accessor fails: asking for the wrong kind gives nothing.
class Json {
 public:
  static constexpr std::size_t kMaxDepth = 64;

  Json() = default;
  // The error never quotes the text, which may hold a credential.
  static Result<Json> parse(std::string_view text);

  [[nodiscard]] bool is_absent() const { return value_ == nullptr; }
  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_object() const;
  [[nodiscard]] bool is_array() const;

  [[nodiscard]] std::optional<bool> boolean() const;
  // Also of a whole number that is spelled 10.0 or 1e3.
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  // Valid UTF-8, which lasts as long as the document.
  [[nodiscard]] std::optional<std::string_view> text() const;

  [[nodiscard]] Json operator[](std::string_view key) const;
  [[nodiscard]] std::vector<std::string> keys() const;
  [[nodiscard]] std::vector<Json> items() const;

  // On one line. Absence is spelled null.
  [[nodiscard]] std::string dump() const;

 private:
  explicit Json(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}

  std::shared_ptr<const nlohmann::json> value_;
};

}  // namespace agents::rpc
