#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/guard.hpp"

namespace agents {

// A field's value, or where to find it each time that it is needed.
struct FieldValue {
  enum class Source { kLiteral, kEnvironment, kFile };

  std::string text;  // The value, the variable's name or the file's path.
  Source source = Source::kLiteral;

  bool operator==(const FieldValue&) const = default;
};

using FieldValues = std::map<std::string, FieldValue, std::less<>>;

// A registered resource. Safe to print: secret values are masked.
struct Resource {
  std::string id;    // Random, and never reused; checkpoints refer to it.
  std::string name;  // "namespace/name".
  std::string type;
  FieldValues fields;
  bool read_only = false;
  std::vector<std::string> excludes;
  std::string sandbox_of;    // For a sandbox: the name of its original,
  std::string sandbox_base;  // and the checkpoint that it was cloned from.
  // The path or URL for other programs, without a password. Only find_resource() sets it.
  std::string address;
  // Patterns of tables or paths that checkpoints hold, but that are no part of a step or a merge.
  std::vector<std::string> volatiles;
  // Patterns of the columns ("users.password") or paths whose content no restricted view shows.
  std::vector<std::string> hidden;
  std::string env_file;  // A dotenv file with the variables that its fields refer to.
  Guard guard;
};

// What to register. With `update`, whatever is left unset keeps its present value.
struct ResourceRequest {
  std::string type;
  std::string name;  // A bare name goes into the namespace "local".
  FieldValues fields;
  std::optional<bool> read_only;
  std::optional<std::vector<std::string>> excludes;
  bool update = false;
  bool allow_missing = false;  // Accept a path that does not exist yet.
  std::optional<std::vector<std::string>> volatiles;
  std::optional<std::vector<std::string>> hidden;
  std::optional<std::string> env_file;  // Empty for none.
  std::optional<Guard> guard;
  // Whether or not it exists, it becomes what is requested and no more, wherever that points. It
  // keeps its history unless the type changes.
  bool replace = false;
};

}  // namespace agents
