#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agents/resource.hpp"
#include "base/os/file.hpp"
#include "types/variables/dotenv.hpp"

// The project's own files that say where a database is and how to log in. None is ever run.
namespace agents::project {

// A setting, and the variables that it was made from.
struct Setting {
  std::string text;
  std::vector<std::string> variables;
  std::string unset;  // One that it refers to in vain.
};

// A database as such a file has it. It may hold a password: never print it.
struct SourcedDatabase {
  std::string entry;  // The service, or "development", or "development.NAME".
  std::string type;
  FieldValues fields;
  std::set<std::string> variables;  // All that went into them.
  std::optional<Error> problem;     // Why it cannot be used.

  // A value that is just one variable of the env file becomes a reference to that.
  void set(const std::string& field, const Setting& setting, const types::Dotenv& dotenv);
  // The field's value, or empty.
  [[nodiscard]] std::string value(std::string_view field, const types::Dotenv& dotenv) const;
};

// What a resource's `from` names.
Result<SourcedDatabase> read_source(const fs::path& root, std::string_view from,
                                    const types::Dotenv& dotenv);

}  // namespace agents::project
