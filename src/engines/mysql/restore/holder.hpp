#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/restore/editor.hpp"

namespace agents::engines::mysql {

// The sessions that keep all tables locked for a rollback. With GTIDs, no lock may hold tables with
// and without transactions, so a second session then takes the latter.
class Holder {
 public:
  // `catalog` is for what a session with locks cannot do. It must outlive the holder.
  Holder(std::unique_ptr<Link> link, Link& catalog, const Job& job);

  // In place of any earlier lock. Gives what the database then consists of.
  Result<Inventory> lock();
  Result<State> capture(Inventory inventory, const State& previous);
  // As lock(), and fails if more than the triggers and the database's options have changed.
  Result<void> lock_again(const State& present, std::string_view moment);
  // Ends the sessions, and so their locks. Only has_written() and its setter may follow.
  void disconnect();

  [[nodiscard]] Link& link() { return *link_; }
  [[nodiscard]] Link& plain_link() { return plain_link_ ? *plain_link_ : *link_; }
  [[nodiscard]] Editor& editor() { return editor_; }
  // Null if the first session holds all.
  [[nodiscard]] Editor* plain_editor() { return plain_editor_ ? &*plain_editor_ : nullptr; }
  [[nodiscard]] Editor& editor_for(const Definition& object);

  // While there are any of these triggers, the tables are only locked for reading.
  [[nodiscard]] const std::set<std::string>& crossing() const { return crossing_; }

  // Whether a request to stop interrupts the first session, as it does at first.
  void heed_stop(bool heeds);

  [[nodiscard]] bool has_written() const;
  void count_as_written(bool written = true);

 private:
  Result<void> hold(const std::vector<Definition>& relations);

  std::unique_ptr<Link> link_;
  Link& catalog_;
  Job job_;
  std::optional<StopRelay> relay_;
  Editor editor_{*link_};
  std::unique_ptr<Link> plain_link_;
  std::optional<Editor> plain_editor_;
  std::set<std::string> crossing_;
};

}  // namespace agents::engines::mysql
