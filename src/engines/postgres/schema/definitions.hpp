#pragma once

#include <string>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/archive.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::postgres {

// Everything but the rows and the sequences' values, as the open transaction sees it. Unlike a
// plain dump, the entries are free of the database's name, and the schema `public` has one like any
// other. They are only those within the Reach.
Result<Entries> read_definitions(Link& link, const Context& context);

// What a diff calls the entry. For a table that is the table's name.
[[nodiscard]] std::string name_of(const Entry& entry);
// Its type and its quoted name.
[[nodiscard]] std::string described(const Entry& entry);
[[nodiscard]] std::string shown_type(const Entry& entry);

[[nodiscard]] std::vector<rows::Object> to_objects(const Entries& entries);
[[nodiscard]] std::vector<ObjectChange> diff_entries(const Entries& one, const Entries& other);
// Passes over the objects that did not come from entries.
Result<Entries> to_entries(const std::vector<rows::Object>& objects);

}  // namespace agents::engines::postgres
