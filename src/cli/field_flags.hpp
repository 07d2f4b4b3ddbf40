#pragma once

#include <string>
#include <vector>

#include "agents/resource.hpp"
#include "agents/types.hpp"
#include "cli/command.hpp"

// The flags through which the fields of a resource or a remote are given.
namespace agents::cli {

struct FieldFlag {
  Option option;
  std::string field;
  FieldValue::Source source = FieldValue::Source::kLiteral;
  bool in_help = true;
};

[[nodiscard]] std::vector<FieldFlag> flags_of(const FieldMap& fields);

// Adds what was `given` for the flag. Fails if its field has a value already.
Result<void> add_value(const FieldFlag& flag, const std::vector<std::string>& given,
                       FieldValues& values);

}  // namespace agents::cli
