#include "cli/field_flags.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "types/declaration.hpp"
#include "types/fields.hpp"

namespace agents::cli {

std::vector<FieldFlag> flags_of(const FieldMap& fields) {
  using Source = FieldValue::Source;
  std::vector<FieldFlag> flags;
  for (const auto& [name, field] : fields) {
    const std::string flag = types::flag_name(name);
    std::string help = field.description;
    if (field.required && !field.default_value) help += " (required)";
    if (field.default_value) help += " (default " + *field.default_value + ")";
    flags.push_back({{flag, field.type == FieldType::kPath ? "PATH" : "VALUE", help, '\0',
                      types::is_list(field)},
                     name});
    if (!fields.contains(name + "_env")) {
      flags.push_back({{flag + "-env", "VAR", "The same, read from a variable at each use (safer)"},
                       name,
                       Source::kEnvironment,
                       field.secret});
    }
    if (!field.secret) continue;
    flags.push_back({{flag + "-file", "FILE", "The same, read from a file at each use (safer)"},
                     name,
                     Source::kFile});
  }
  return flags;
}

Result<void> add_value(const FieldFlag& flag, const std::vector<std::string>& given,
                       FieldValues& values) {
  if (given.size() > 1 && !flag.option.repeats) {
    return fail(ErrorCode::kUsage, fmt::format("--{} is given twice", flag.option.name));
  }
  if (!values.try_emplace(flag.field, FieldValue{join(given, ","), flag.source}).second) {
    return fail(ErrorCode::kUsage,
                fmt::format("--{} is given in two ways", types::flag_name(flag.field)));
  }
  return {};
}

}  // namespace agents::cli
