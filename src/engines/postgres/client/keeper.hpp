#pragma once

#include <chrono>
#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>

#include "engines/postgres/client/cursor.hpp"
#include "engines/postgres/client/link.hpp"

// How a process that makes many queries saves the login for each. It keeps one link at most, and
// uses that again only where a new login would give the same.
namespace agents::engines::postgres {

// What the server shows for a link between two uses. It holds nothing, and will soon be gone.
inline constexpr std::string_view kIdleApplication = "agents (idle)";

// What must be known of a link that only runs queries, in order to use it again.
struct Tenure {
  std::string login;  // Its address. Empty if it is not to be kept.
  std::string mark;   // The server's state at the login.
  std::chrono::steady_clock::time_point end;
  std::set<std::string> names;  // In the users' SQL of this use.

  void note(std::string_view query, const sql::Dialect& dialect);
};

struct Lease {
  std::unique_ptr<Link> link;
  Tenure tenure;
  TypeNames types;  // Up to date, or empty.
};

// The kept link if it will do, or else a new one. `stop` is as for Link::open().
Result<Lease> lease_link(Address address, std::stop_token stop);
// Keeps the link with a clean session, or closes it.
void give_back(Lease lease);
// Returns when the server has let go of it, if there is one.
void close_kept_link();

}  // namespace agents::engines::postgres
