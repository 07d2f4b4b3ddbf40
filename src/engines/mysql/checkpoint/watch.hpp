#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "engines/mysql/checkpoint/activity.hpp"
#include "engines/mysql/checkpoint/signs.hpp"

namespace agents::engines::mysql {

// Tells which InnoDB tables need not be read again, and gathers the signs for the next capture.
// docs/internals/architecture.md says why they are sound. What a server refuses to tell only means
// that all is read.
class Watch {
 public:
  explicit Watch(Signs known) : known_(std::move(known)) {}

  // Around the moment that the capture shows. From the second call on, no DDL may reach the
  // tables. A new pair of calls starts over.
  Result<void> before_snapshot(Link& link);
  Result<void> after_snapshot(Link& link);

  // For a capture that does not keep DDL waiting: if the first is true between those two calls, the
  // second says whether none has reached a table since.
  Result<bool> can_see_all_ddl(Link& link);
  Result<bool> has_seen_no_ddl(Link& link);

  // Nothing in InnoDB has changed since the known signs were taken.
  [[nodiscard]] bool is_log_still() const;
  // Whether the table has that content for certain.
  [[nodiscard]] bool vouches_for(const std::string& table, const Fingerprint& content) const;

  void record(const std::string& table, const Fingerprint& content);
  [[nodiscard]] const Signs& signs() const { return found_; }

 private:
  Result<void> open(Link& link);
  Result<void> close(Link& link);
  Result<void> unless_refused(Result<void> outcome);
  Result<Pulse> take_steady_pulse(Link& link);
  Result<std::optional<Pulse>> await_quiet(Link& link);
  [[nodiscard]] const Signs::Table* known_as(const std::string& table,
                                             const Fingerprint& content) const;

  Signs known_;
  Signs found_;  // Its era is empty while there is nothing to go by.
  ServerRun run_;
  std::string ddl_;
  std::uint64_t horizon_ = 0;
  std::map<std::string, std::uint64_t> stamps_;
};

}  // namespace agents::engines::mysql
