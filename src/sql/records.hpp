#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/driver.hpp"
#include "sql/metadata.hpp"

// The small results of a driver's own catalog queries.
namespace agents::sql {

// A row as text, in which NULL is empty.
using Record = std::vector<std::string>;
using Records = std::vector<Record>;

// Runs one query.
using Lookup = std::function<Result<Records>(const std::string& query)>;

[[nodiscard]] Record to_record(const Row& row);
Result<Records> read_records(Connection& connection, std::string_view query);

// The first field of the first row; empty if there is none.
[[nodiscard]] std::string first_field(const Records& records);
[[nodiscard]] std::vector<std::string> first_column(const Records& records);
// From rows of a name, a type, a comment and a signature.
[[nodiscard]] std::vector<meta::Object> as_objects(const Records& records);

// Knows the ways in which engines spell it: "t", "true", "1", "YES".
[[nodiscard]] bool is_true(std::string_view field);

}  // namespace agents::sql
