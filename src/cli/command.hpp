#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

namespace agents {
struct WorkspaceOptions;
}  // namespace agents

// Commands are data: one description drives parsing, help and suggestions.
namespace agents::cli {

// `run` ends with its command's status instead.
enum class ExitStatus { kDone = 0, kFailed = 1, kWrongUsage = 2, kChanges = 3, kConflict = 4 };

struct Option {
  std::string name;
  std::string value;  // The placeholder in help, such as "FILE". Empty for a flag.
  std::string help;
  char letter = '\0';
  bool repeats = false;
};

// What the user typed after the command's name.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  std::size_t after_dashes = 0;  // How many of the operands followed "--".

  // Empty if it was left out.
  [[nodiscard]] std::string operand(std::size_t index) const;
  [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
  [[nodiscard]] std::string value(std::string_view option) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view option) const;

  // Each gives nothing if the option is absent, and kUsage for a value that it cannot read.
  Result<std::optional<std::uint64_t>> count(std::string_view option) const;
  // Such as "1.5", "90s" or "1h30m". A bare number is in seconds, if `bare_seconds` allows it.
  Result<std::optional<std::chrono::milliseconds>> duration(std::string_view option,
                                                            bool bare_seconds) const;
  // One of `allowed`, whose first is the default.
  Result<std::string> choice(std::string_view option,
                             const std::vector<std::string>& allowed) const;
};

struct Invocation;
class Console;

struct Command {
  std::string name;      // "rollback", "resource add".
  std::string operands;  // "NAME [PATH]", "SELECTOR...": brackets are optional, dots repeat.
  std::string summary;
  std::string details;
  std::vector<std::string> examples;
  std::vector<Option> options;
  Result<ExitStatus> (*run)(Invocation&) = nullptr;
  // Further options that depend on the registry: those of one type, or of all if it is empty.
  Result<std::vector<Option>> (*field_options)(std::string_view type) = nullptr;
  // Instead of `run`, for a command with its own answer to a state folder that cannot be opened.
  Result<ExitStatus> (*run_without_workspace)(const Arguments&, Console&,
                                              WorkspaceOptions) = nullptr;
};

// In the order in which help lists them.
[[nodiscard]] std::vector<Command> all_commands();
// The options that every command takes.
[[nodiscard]] std::vector<Option> common_options();

}  // namespace agents::cli
