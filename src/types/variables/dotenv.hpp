#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

namespace agents::types {

// The variables of a .env file, in front of the process's own. It holds secrets: never print it.
class Dotenv {
 public:
  struct Assignment {
    std::string name;
    std::string value;
    std::size_t line = 0;
    std::string flaw;                // Why it has no value. It quotes nothing of the file.
    std::set<std::string> borrowed;  // The environment's variables that it is made from.
  };

  Dotenv() = default;
  // Passes over lines that assign nothing, as the dotenv libraries do.
  static Result<Dotenv> parse(std::string_view bytes);
  // A file that is absent has no variables, and neither has an empty path.
  static Result<Dotenv> read(const std::filesystem::path& file);

  [[nodiscard]] const std::filesystem::path& file() const { return file_; }
  // In the file's order, also those that a later one overrides.
  [[nodiscard]] const std::vector<Assignment>& assignments() const { return assignments_; }
  // The file's own value. Nothing if it has none, or a flawed one.
  [[nodiscard]] std::optional<std::string> own(std::string_view name) const;
  // The file's value, or else the environment's.
  Result<std::optional<std::string>> find(const std::string& name) const;
  [[nodiscard]] std::set<std::string> borrowed_for(std::string_view name) const;
  // Why find() has given nothing, and what to do.
  [[nodiscard]] Failure missing(const std::string& name, std::string headline) const;

 private:
  // The value for another to be made from, with a note of what the environment has given to it.
  std::optional<std::string> lend(const std::string& name, std::set<std::string>& borrowed) const;

  std::filesystem::path file_;
  bool exists_ = false;
  std::vector<Assignment> assignments_;
  std::map<std::string, std::size_t, std::less<>> latest_;
  std::string oddity_;  // About the first line that was passed over.
};

}  // namespace agents::types
