#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agents/resource.hpp"

namespace agents {

// A place that keeps checkpoints for other machines, encrypted. What Workspace returns is safe to
// print: secret values are masked.
struct Remote {
  std::string name;
  std::string url;  // "s3://bucket/prefix", or a folder.
  // The variable or the file that holds the key's text.
  FieldValue key{"AGENTS_REMOTE_KEY", FieldValue::Source::kEnvironment};
  FieldValues fields;  // For S3: those of the type cloud.s3, but for the bucket and the prefix.
};

// Of a push or a pull.
struct TransferResult {
  std::string remote;
  std::vector<std::string> checkpoints;  // Those that have moved, newest first.
  std::uint64_t already_there = 0;       // How many others were selected.
  std::uint64_t bytes = 0;               // As they went over the network.
  std::vector<std::string> warnings;
};

}  // namespace agents
