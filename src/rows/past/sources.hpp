#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "rows/snapshot.hpp"
#include "sql/dialect.hpp"

// What a query of a stored state may read. It goes by names, and errs towards too much.
namespace agents::rows {

// A table, view, sequence, routine or other object through which a query gets values.
struct Source {
  enum class Kind {
    kRelation,
    kRoutine,   // It is used only with parentheses, after a dot, or by another definition.
    kOther,     // Any mention uses it.
    kImplicit,  // It is used without being named, as a cast is.
  };

  Kind kind = Kind::kRelation;
  std::string name;                   // For users. Several may share one.
  std::string schema;                 // Empty if the engine has none.
  std::vector<std::string> words;     // The bare names that lead to it.
  std::vector<std::string> texts;     // The SQL that runs when it is used.
  std::vector<std::string> children;  // The names of the sources whose rows it shows too.
  bool is_opaque = false;             // It may read anything.

  std::string digest;   // Of what has to be loaded for it; empty if there is nothing.
  std::string probe;    // If the server can lose that: a query that then gives no row.
  std::string absence;  // Why the state lacks its rows; empty if it does not.

  // Sets `digest` or `absence`.
  void take_rows(const Table& table);
};

struct Sources {
  std::vector<Source> all;
  std::vector<sql::Dialect> dialects;  // Each way in which the server might read a text.
  // Whether that keyword or name, in lower case, can lead to any table.
  std::function<bool(std::string_view)> is_opaque;
};

struct Needs {
  std::vector<const Source*> sources;
  // If the statement might read anything: the word to blame, and the sources that it does not name.
  std::string opaque;
  std::vector<const Source*> others;
};

[[nodiscard]] Needs needs_of(std::string_view statement, const Sources& sources);

}  // namespace agents::rows
