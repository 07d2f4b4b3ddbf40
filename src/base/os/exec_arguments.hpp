#pragma once

#include <unistd.h>

#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace agents {

// This process's environment as NAME=VALUE, with changes.
[[nodiscard]] inline std::vector<std::string> environment_with(
    const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(split(*entry, '=').front()))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(join({name, value}, "="));
  return entries;
}

// The list as exec() takes it. It points into `strings`.
[[nodiscard]] inline std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace agents
