#pragma once

#include <set>
#include <string>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// How the database takes part in logical replication. Tables go by name.
struct Replication {
  bool has_subscribers =
      false;  // A slot waits for its changes. If not, no table counts as published.
  std::set<std::string> published;
  std::set<std::string> published_wholesale;  // Those of them that no publication names.
  std::set<std::string> subscribed;
  bool has_subscriptions = false;

  static Result<Replication> read(Link& link);
};

}  // namespace agents::engines::postgres
