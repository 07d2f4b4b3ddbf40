#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// Takes the steps of a rollback on a pinned session. A step that the server does not allow under
// LOCK TABLES gives up the lock.
class Editor {
 public:
  // The session must outlive it.
  explicit Editor(Link& link) : link_(link) {}

  [[nodiscard]] Link& link() const { return link_; }

  // Locks those of the tables and sequences that can be, in place of any others. Until the lock is
  // given up, changes to rows wait for commit().
  Result<void> lock(const std::vector<Definition>& relations);
  // The same, giving way to others' transactions as in lock_queue.hpp.
  Result<void> lock_gently(const std::vector<Definition>& relations);
  // Only keeps writers out.
  Result<void> lock_for_reading(const std::vector<Definition>& relations);
  // As lock(), in two steps, between which the session waits in line.
  Result<void> ask_for_lock(const std::vector<Definition>& relations,
                            std::string_view mode = "WRITE");
  Result<void> await_lock();
  Result<void> unlock();
  // Whether the object is a locked table or sequence, or a trigger on one.
  [[nodiscard]] bool holds(const Definition& object) const;

  Result<void> create_database();
  Result<void> drop_database();
  Result<void> set_database_options(std::string_view options);
  Result<void> set_read_only(bool read_only);

  // Whether create() takes the place of such an object by itself, and so keeps the grants on it.
  [[nodiscard]] bool replaces(const Definition& object) const;
  Result<void> drop(const Definition& object);
  // Of anything but a table or sequence.
  Result<void> create(const Definition& object);
  Result<void> set_counter(const Definition& relation);
  // Of a table, only if it stands elsewhere, and without a trace in the table's text.
  Result<void> reset_counter(const Definition& table);
  // Any ALTER has MySQL fold constants in a table's checks, as in `bigint_column < 10 * 1024`. This
  // gives them their words back, where that is safe and works.
  Result<void> unfold_checks(const Definition& wanted);
  Result<void> commit() { return change("COMMIT"); }
  Result<void> change(std::string_view sql);

  // Whether anything may have changed for good.
  [[nodiscard]] bool has_written() const { return written_; }
  void count_as_written(bool written = true) { written_ = written; }

  // If not, creating a program of that collation alters the database, and so ends the lock.
  Result<bool> has_database_collation(const std::string& collation);

 private:
  Result<void> change_under(const Environment& environment, std::string_view sql);
  Result<void> use_database_collation(const std::string& collation);

  Link& link_;
  std::set<std::string> asked_for_;
  std::set<std::string> locked_;
  bool written_ = false;
};

}  // namespace agents::engines::mysql
