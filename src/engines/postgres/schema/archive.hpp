#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

namespace agents::engines::postgres {

// One step of a dump: an object, or something about one, such as its comment or its grants.
struct Entry {
  std::uint64_t id = 0;
  std::string type;  // "TABLE", "FK CONSTRAINT", "ACL".
  std::string schema;
  std::string tag;
  std::string create;
  std::string drop;  // Empty if pg_dump knows no such statement.
  std::string owner;
  std::string tablespace;
  std::string access_method;
  std::string version;  // An extension's. Not from the dump.
  bool after_rows = false;
  std::vector<std::uint64_t> needs;  // Ids; some may be of no entry.
  std::uint64_t oid = 0;  // The object's on the server; 0 if it has none, or in postgres/1.

  // What tells it from the other entries of a dump.
  [[nodiscard]] std::string identity() const {
    return type + '\0' + schema + '\0' + tag + (type == "DEFAULT ACL" ? owner : "");
  }
};

// In an order in which they can be created.
using Entries = std::vector<Entry>;

// The table of contents of pg_dump's custom format. No other output of it keeps each object's
// statements apart and says what the object depends on.
Result<Entries> parse_archive(std::string_view bytes);

}  // namespace agents::engines::postgres
