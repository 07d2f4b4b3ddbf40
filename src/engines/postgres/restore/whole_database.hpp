#pragma once

#include <memory>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/archive.hpp"

// Creating and dropping the database itself, which takes a connection to another one.
namespace agents::engines::postgres {

// Connects to `postgres`, or else to `template1`.
Result<std::unique_ptr<Link>> open_neighbour(Address address, const Context& context);

// One statement such as CREATE DATABASE, without the limits meant for applications.
Result<void> run_on_database(Link& neighbour, const std::string& statement);

Result<bool> may_create(Link& neighbour);
Result<void> check_may_create(Link& neighbour);
// An empty database with the encoding and locale of the entries'. A clone starts from the template
// of how_to_provide(), if there is one.
Result<void> create_database(Link& neighbour, const std::string& name, const Entries& entries);

// The advice for extensions among the entries that only a superuser can create: in the link's
// database, or for a clone in a template.
[[nodiscard]] std::string how_to_provide(const Link& link, const Entries& entries,
                                         const std::vector<const Entry*>& extensions);

// Whether the link's address is that of a clone which the login cannot give to its original's
// owner.
Result<bool> is_clone_of_anothers(Link& link);
// Such a clone does not get its original's privileges, so this keeps all other logins out of it.
Result<void> close_clone_of_anothers(Link& neighbour, const std::string& name);

Result<bool> has_other_sessions(Link& link);
// Fails unless we own the database and are alone in it.
Result<void> check_may_drop(Link& link);
Result<void> drop_database(Link& neighbour, const std::string& name);

}  // namespace agents::engines::postgres
