#pragma once

#include <string>

#include "engines/mysql/checkpoint/state.hpp"

// A clone's manifests hold its definitions as its original has them. In the clone itself they name
// the clone instead, and its events are set aside as a replica's are, so that they do not run.
namespace agents::engines::mysql {

// Each undoes the other. For a database that is no clone, they change nothing.
[[nodiscard]] State as_in_clone(State state, const Address& address, const Product& product);
[[nodiscard]] State as_in_original(State state, const Address& address);

// With the definitions naming the database `to` where they named `from`.
[[nodiscard]] State as_moved(State state, const std::string& from, const std::string& to);

// These cannot be translated.
// Whether it spells the database in another letter case, which some servers take for the same.
[[nodiscard]] bool respells_name(const Definition& object, const Inventory& inventory,
                                 const std::string& database);
// Whether it runs dynamic SQL, and has the database's name in a string.
[[nodiscard]] bool executes_name(const Definition& object, const std::string& database);
// Whether it is an event that is set aside already.
[[nodiscard]] bool is_replicated_event(const Definition& object);

}  // namespace agents::engines::mysql
