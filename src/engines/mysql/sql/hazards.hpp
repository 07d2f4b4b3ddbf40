#pragma once

#include <set>
#include <span>
#include <string>

#include "engines/mysql/client/link.hpp"

namespace agents::engines::mysql {

// The ways in which a statement can do more than it seems to, through the database's views,
// triggers and routines. It goes by names, so it errs on the side of finding one.
class Hazards {
 public:
  static Result<Hazards> load(Link& link);

  // How the statement's own words, or those of a body in it, lead out of the database; or nothing.
  [[nodiscard]] std::string escape_in(std::span<const sql::Token> statement) const;

  // Each gives the name in the statement that has the effect, or nothing.
  [[nodiscard]] std::string other_database(std::span<const sql::Token> statement) const;
  // It changes a table that ignores transactions.
  [[nodiscard]] std::string lasting_write(std::span<const sql::Token> statement) const;
  // It leads to another database, the server's files or the server's settings.
  [[nodiscard]] std::string way_out(std::span<const sql::Token> statement) const;

 private:
  struct Body;

  // Names, in lower case.
  struct Carriers {
    std::set<std::string> when_written;
    std::set<std::string> when_named;

    std::string found_in(std::span<const sql::Token> statement) const;
    void spread(const std::vector<Body>& bodies);
  };

  std::string database_;
  std::set<std::string> other_databases_;
  Carriers lasting_;
  Carriers leaving_;
};

}  // namespace agents::engines::mysql
