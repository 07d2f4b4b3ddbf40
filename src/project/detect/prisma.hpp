#pragma once

#include <string>
#include <vector>

#include "project/detect/survey.hpp"

namespace agents::project {

// A block of a Prisma schema, such as `model User { … }`.
struct PrismaBlock {
  std::string kind;
  std::string name;
  std::vector<std::string> lines;
  fs::path folder;  // Of its file.

  // What follows the word on the line that it starts; empty if none does.
  [[nodiscard]] std::string after(std::string_view word) const;
  // The first quoted text of that.
  [[nodiscard]] std::string text_after(std::string_view word) const;
};

// Those of the schema that the application in the folder has, if any.
[[nodiscard]] std::vector<PrismaBlock> prisma_schema(const Survey& survey, const fs::path& folder);

}  // namespace agents::project
