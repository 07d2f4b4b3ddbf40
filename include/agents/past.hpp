#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/history.hpp"

// Reading earlier states. A `when` is a checkpoint, a step (the state before it), a time such as
// "2026-01-31 15:05", or an age such as "2h". "CHECKPOINT:MEMBER" is the state of that member.
namespace agents {

// The recorded state that a `when` stands for.
struct Moment {
  std::string checkpoint_id;
  std::chrono::system_clock::time_point created;
  std::string member;  // Whose state it is, if that was another resource's.
};

struct BlameOptions {
  std::optional<std::size_t> limit;
};

// What one step did to a row or a file.
struct BlameEntry {
  StepInfo step;
  std::optional<RowChange> row;
  std::optional<FileChange> file;
};

struct Blame {
  std::vector<BlameEntry> entries;  // Newest first.
  std::vector<std::string> notes;
};

struct ExportOptions {
  bool overwrite = false;  // Replace what is at the path.
};

struct ExportResult {
  Moment moment;
  std::string resource;
  std::filesystem::path path;
  std::vector<std::string> warnings;  // What the checkpoint does not hold.
};

}  // namespace agents
