#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace agents {

// A project as it was last applied to this state folder. Later edits of its file change nothing.
struct ProjectRecord {
  static constexpr std::uint64_t kDefaultMaxSize = 10'000'000'000;

  std::filesystem::path root;  // With links resolved.
  std::string name;            // The namespace of its resources. No other project has it.
  std::string applied;         // The text of its agents.yaml.
  std::uint64_t max_size = kDefaultMaxSize;  // Of its checkpoints, in bytes.
  // The clients whose hooks were installed, or have fired, each with when one last did.
  std::map<std::string, std::optional<std::chrono::system_clock::time_point>> clients;
};

}  // namespace agents
