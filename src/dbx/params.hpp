#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rpc/json.hpp"
#include "sql/direct.hpp"

namespace agents::dbx {

// A request's parameters. One that is null counts as absent; one of the wrong type is kUsage.
class Params {
 public:
  explicit Params(rpc::Json json) : json_(std::move(json)) {}

  [[nodiscard]] bool has(std::string_view name) const;
  [[nodiscard]] const rpc::Json& json() const { return json_; }

  Result<std::string> required(std::string_view name) const;
  // If absent, these are empty, false and `otherwise`.
  Result<std::string> text(std::string_view name) const;
  Result<std::vector<std::string>> texts(std::string_view name) const;
  Result<bool> flag(std::string_view name) const;
  // One below `least` counts as `least`.
  Result<std::uint64_t> count(std::string_view name, std::uint64_t otherwise = 0,
                              std::int64_t least = 0) const;

  // `database` and `schema`; a blank one is empty.
  Result<sql::Scope> scope() const;
  Result<sql::Login> login() const;

 private:
  rpc::Json json_;
};

}  // namespace agents::dbx
