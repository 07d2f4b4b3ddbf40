#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/hash.hpp"

namespace agents::engines::mysql {

// What a capture has learnt for the next one: what each InnoDB table held while the server showed
// these signs. They name the content that they speak of, so they stay true in any state.
struct Signs {
  struct Table {
    Fingerprint content;      // Of its definition and rows.
    std::uint64_t stamp = 0;  // Its UPDATE_TIME, if no later commit can leave the same.
  };

  std::string era;  // One database in one run of one server, between two DDL statements.
  std::string log;  // Where the redo log stood; empty if a commit may have been under way.
  std::map<std::string, Table> tables;

  [[nodiscard]] std::string encode() const;
  // Empty if the bytes are malformed.
  [[nodiscard]] static Signs decode(std::string_view bytes);
};

}  // namespace agents::engines::mysql
