#include "sql/hiding/outline.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "sql/hiding/patterns.hpp"

namespace agents::sql {
namespace {

using Role = Mention::Role;

constexpr std::string_view kClauseWords =
    "WHERE GROUP HAVING ORDER BY LIMIT OFFSET FETCH WINDOW QUALIFY VALUES";
constexpr std::string_view kQueryWords = "SELECT FROM WITH VALUES INSERT UPDATE DELETE MERGE TABLE";
constexpr std::string_view kBeforeATable =
    "ONLY LATERAL IGNORE LOW_PRIORITY HIGH_PRIORITY DELAYED OR ROLLBACK ABORT REPLACE FAIL INTO";
constexpr std::string_view kAfterATable =
    "STRAIGHT_JOIN ASOF SEMI ANTI POSITIONAL SET USE FORCE IGNORE INDEXED LOCK LOOP QUALIFY MINUS";
constexpr std::string_view kBeforeAName =
    ". TABLE IN ON INTO TO AS FROM JOIN USING COLUMN RENAME EXISTS REFERENCES OF SUMMARIZE PIVOT "
    "UNPIVOT PIVOT_WIDER PIVOT_LONGER COPY";

// What holds between one pair of brackets.
struct Level {
  enum class Clause { kNone, kOutput, kFrom, kAssignments, kColumns };
  enum class Verb { kNone, kSelect, kInsert, kUpdate, kDelete };

  Clause clause = Clause::kNone;
  Verb verb = Verb::kNone;
  std::size_t block = 0;
  Role expects = Role::kOther;
  bool is_join = false;      // The brackets stand where a table could.
  bool lists_names = false;  // They follow USING.
  std::size_t first_mention = 0;
};

using Clause = Level::Clause;
using Verb = Level::Verb;

class OutlineReader {
 public:
  OutlineReader(Outline& outline, bool strings_may_be_names)
      : out_(outline), strings_may_be_names_(strings_may_be_names) {}

  void read() {
    start_statement(0);
    for (; at_ < out_.tokens.size(); ++at_) {
      if (is_name(at_)) {
        read_name();
      } else {
        read_symbol();
      }
    }
  }

 private:
  Level& level() { return levels_.back(); }
  bool is(std::size_t at, std::string_view words) const { return out_.is(at, words); }
  std::string name_at(std::size_t at) const { return folded(out_.tokens[at].spelled()); }

  bool is_name(std::size_t at) const {
    if (at >= out_.tokens.size()) return false;
    const Token& token = out_.tokens[at];
    if (token.kind == Token::Kind::kWord) return !std::ranges::all_of(token.text, is_digit);
    if (token.kind != Token::Kind::kString) return token.kind == Token::Kind::kQuotedName;
    const Level& here = levels_.back();
    return strings_may_be_names_ &&
           (here.expects != Role::kOther || here.lists_names || defines_by_strings_ ||
            is(at - 1, kBeforeAName) || is(at + 1, ".") ||
            (here.clause == Clause::kFrom && is(at - 1, ":")));
  }

  void start_statement(std::size_t at) {
    levels_.assign(1, {});
    start_ = at;
    is_ddl_ = is(at, "CREATE ALTER");
    has_said_table_ = has_said_on_ = false;
    defines_by_strings_ = is_ddl_ && (is(at + 1, "VIRTUAL INDEX") || is(at + 2, "INDEX"));
  }

  void read_symbol() {
    const Role expected = std::exchange(level().expects, Role::kOther);
    if (is(at_, "( [ {")) {
      open(expected);
    } else if (is(at_, ") ] }")) {
      close();
    } else if (is(at_, ",") && level().clause == Clause::kFrom) {
      level().expects = Role::kSource;
    } else if (is(at_, ";")) {
      start_statement(at_ + 1);
    } else if (is(at_, "*") && is_wildcard()) {
      const bool is_item = level().clause == Clause::kOutput && level().verb == Verb::kSelect;
      out_.mentions.push_back({Role::kStar, at_, at_, {}, is_item ? level().block : 0});
    }
  }

  // What a statement of a script returns is dropped.
  bool is_wildcard() const {
    if (is(at_ - 2, "count") && is(at_ - 1, "(") && is(at_ + 1, ")")) return false;
    const bool is_last = at_ + 1 == out_.tokens.size();
    if (is_last && start_ == 0 && is(at_ - 1, "RETURNING") && is(0, "INSERT UPDATE DELETE")) {
      return false;
    }
    return is_last || is(at_ - 1, "SELECT DISTINCT ALL RETURNING BY , (") ||
           is(at_ + 1, "FROM INTO EXCLUDE REPLACE RENAME LIKE ILIKE GLOB SIMILAR NOT AS , ) ;");
  }

  void open(Role expected) {
    Level inner{.lists_names = is(at_ - 1, "USING"), .first_mention = out_.mentions.size()};
    if (expected == Role::kSource && is(at_, "(")) {
      inner.clause = Clause::kFrom;
      inner.block = level().block;
      inner.expects = Role::kSource;
      inner.is_join = true;
    } else if (at_ == columns_at_) {
      inner.clause = Clause::kColumns;
    }
    levels_.push_back(inner);
  }

  // An alias for a whole join can take or rename the columns of all its tables.
  void close() {
    if (levels_.size() == 1) return;
    const Level inner = level();
    levels_.pop_back();
    if (!inner.is_join || inner.block != level().block) return;
    if (is_symbol(at_ + 1) || is(at_ + 1, kReservedWords)) return;
    for (std::size_t i = inner.first_mention; i < out_.mentions.size(); ++i) {
      out_.mentions[i].is_whole |= out_.mentions[i].block == inner.block;
    }
  }

  // The end counts as one.
  bool is_symbol(std::size_t at) const {
    return at >= out_.tokens.size() || out_.tokens[at].kind == Token::Kind::kSymbol;
  }

  void read_name() {
    Mention mention{.first = at_, .last = at_, .parts = {name_at(at_)}};
    while (is(mention.last + 1, ".") && is_name(mention.last + 2)) {
      mention.last += 2;
      mention.parts.push_back(name_at(mention.last));
    }
    at_ = mention.last;
    if (is(at_ + 1, ".") && is(at_ + 2, "*")) {
      mention.role = Role::kStar;
      mention.last = at_ += 2;
    } else if (mention.parts.size() > 1 || !read_keyword()) {
      mention.role = role_of(mention);
    }
    if (mention.role == Role::kSource || mention.role == Role::kTarget) read_alias(mention);
    out_.mentions.push_back(std::move(mention));
  }

  Role role_of(const Mention& name) {
    const Role expected = std::exchange(level().expects, Role::kOther);
    const std::size_t before = name.first - 1;
    const std::size_t after = name.last + 1;
    if (expected == Role::kTarget || (expected == Role::kSource && !is(after, "(")))
      return expected;
    if (is_subject(name)) return Role::kSubject;
    if (is(before, "AS") && !is(after, "(") && name.parts.size() == 1) return Role::kLabel;
    const bool is_assigned =
        (level().clause == Clause::kAssignments && is(before, "SET UPDATE ,") && is(after, "=")) ||
        (level().clause == Clause::kColumns && is(before, "( ,") && is(after, ", )"));
    return is_assigned ? Role::kAssigned : Role::kOther;
  }

  bool is_subject(const Mention& name) const {
    if (!is_ddl_) return false;
    std::size_t before = name.first - 1;
    if (is(before, "ONLY")) --before;
    if (is(before, "EXISTS")) before -= is(before - 1, "NOT") ? 3U : 2U;
    if (is(before, "LIKE")) return is(before - 1, "( ,") || name.last + 1 == out_.tokens.size();
    return before == subject_after_ || is(before, "REFERENCES") ||
           (is(before, "OF") && is(before - 1, "PARTITION"));
  }

  // An alias without AS is then read like any name, since a FROM may lead to a value as well:
  // trim(FROM BINARY name).
  void read_alias(Mention& table) {
    const bool is_target = table.role == Role::kTarget;
    table.block = is_target ? 0 : level().block;
    table.is_written = std::exchange(writes_next_, false) || is_target;
    const bool says_as = is(at_ + 1, "AS") && !is(at_ + 2, kQueryWords);
    const std::size_t next = at_ + (says_as ? 2 : 1);
    if (!is_symbol(next) && (says_as || !is_target) && !(table.is_written && is(next, "SET"))) {
      table.alias = name_at(next);
      table.alias_at = next;
      table.has_alias = says_as || !(is(next, kReservedWords) || is(next, kAfterATable));
      if (says_as) at_ = next;
    }
    if (is_target) {
      if (is(table.first - 1, "INTO COPY")) columns_at_ = at_ + 1;
      return;
    }
    const bool may_be_aliased = !table.alias.empty() && (says_as || !is(next, kReservedWords));
    // DuckDB's FROM needs no SELECT. After the other words, an alias may still follow.
    table.is_whole = table.block == 0 || is(may_be_aliased ? next + 1 : next, "( *") ||
                     (is(next, "FOR") && is(next + 1, "SYSTEM_TIME PORTION"));
  }

  // False if the word at hand is none of those that give a statement its shape.
  bool read_keyword() {
    const bool follows_number = at_ >= 2 && is_digit(out_.tokens[at_ - 2].text.front());
    if ((is(at_ - 1, ".") && !follows_number) ||
        (is(at_ - 1, "AS") && level().clause == Clause::kOutput)) {
      return false;
    }
    if (level().expects != Role::kOther && is(at_, kBeforeATable)) return true;
    return read_verb() || read_clause() || read_ddl_word();
  }

  void begin(Verb verb, Clause clause, Role expects = Role::kOther) {
    Level& here = level();
    here.verb = verb;
    here.clause = clause;
    here.expects = expects;
    here.block = verb == Verb::kNone || verb == Verb::kInsert ? 0 : ++blocks_;
  }

  bool read_verb() {
    if (is(at_, "SELECT PERFORM") && (is(at_, "SELECT") || level().verb == Verb::kNone)) {
      begin(Verb::kSelect, Clause::kOutput);
      is_ddl_ = false;
    } else if (is(at_, "UNION INTERSECT EXCEPT") ||
               (is(at_, "LOOP") && is(at_ + 1, "INSERT UPDATE DELETE"))) {
      begin(Verb::kNone, Clause::kNone);
    } else if (is(at_, "UPDATE") && is(at_ - 1, "KEY") && is(at_ - 2, "DUPLICATE")) {
      begin(Verb::kUpdate, Clause::kAssignments);
    } else if (is(at_, "UPDATE") && is(at_ - 1, "DO THEN") && is(at_ + 1, "SET")) {
      begin(Verb::kUpdate, Clause::kNone);
    } else if (is(at_, "INSERT") && is(at_ + 1, "(") && is(start_, "MERGE")) {
      columns_at_ = at_ + 1;
    } else {
      return read_change();
    }
    return true;
  }

  bool read_change() {
    if (level().verb == Verb::kSelect || level().clause == Clause::kOutput || is(at_ + 1, "(") ||
        is(at_ - 1, "ON OR OF BEFORE AFTER FOR ,")) {
      return false;
    }
    if (is(at_, "UPDATE MERGE")) {
      begin(Verb::kUpdate, Clause::kFrom, Role::kSource);
      writes_next_ = true;
    } else if (is(at_, "INSERT REPLACE") || (at_ == 0 && is(0, "COPY") && out_.has("STDIN"))) {
      begin(Verb::kInsert, Clause::kNone, Role::kTarget);
    } else if (is(at_, "DELETE")) {
      begin(Verb::kDelete, Clause::kNone);
    } else {
      return false;
    }
    return true;
  }

  bool read_clause() {
    Level& here = level();
    const bool is_changing = here.verb == Verb::kUpdate || here.verb == Verb::kDelete;
    if (is(at_, "FROM")) {
      if (is(at_ - 1, "DISTINCT") && is(at_ - 2, "IS NOT")) return true;
      if (here.verb == Verb::kNone) here.block = 0;
      here.clause = Clause::kFrom;
      here.expects = Role::kSource;
    } else if (here.clause == Clause::kFrom &&
               (is(at_, "JOIN STRAIGHT_JOIN") ||
                (is_changing && is(at_, "USING") && !is(at_ + 1, "(")))) {
      here.expects = Role::kSource;
    } else if (is(at_, "SET") && (here.verb == Verb::kUpdate || here.verb == Verb::kInsert) &&
               (is(at_ + 1, "(") || is(at_ + 2, "= . ["))) {
      here.clause = Clause::kAssignments;
    } else if (is(at_, "RETURNING")) {
      here.clause = Clause::kOutput;
      here.verb = Verb::kNone;
    } else if ((is(at_, kClauseWords) && !is(at_ - 1, "=")) ||
               (is(at_, "WITH") && is(at_ - 1, "("))) {
      here.clause = Clause::kNone;
      here.expects = Role::kOther;
    } else {
      return false;
    }
    return true;
  }

  // Only the first TABLE or ON of a statement leads to its subject.
  bool read_ddl_word() {
    if (!is_ddl_ || levels_.size() > 1) return false;
    if (is(at_, "TABLE") && !std::exchange(has_said_table_, true) && at_ <= start_ + 4 &&
        is(at_ - 1, "CREATE ALTER TEMP TEMPORARY UNLOGGED")) {
      subject_after_ = at_;
    } else if (is(at_, "ON") && !has_said_table_ && !std::exchange(has_said_on_, true) &&
               out_.has("INDEX TRIGGER POLICY")) {
      subject_after_ = at_;
    } else if (is(at_, "AS")) {
      is_ddl_ = is(start_, "ALTER");
    }
    return false;
  }

  Outline& out_;
  bool strings_may_be_names_;
  std::vector<Level> levels_;
  std::size_t at_ = 0;
  std::size_t start_ = 0;  // Of the statement at hand.
  std::size_t blocks_ = 0;
  std::size_t columns_at_ = std::string_view::npos;  // Where an INSERT would list its columns.
  std::size_t subject_after_ = std::string_view::npos;
  bool writes_next_ = false;
  bool is_ddl_ = false;  // And no query has begun in it.
  bool has_said_table_ = false;
  bool has_said_on_ = false;
  bool defines_by_strings_ = false;
};

}  // namespace

Outline Outline::of(std::string_view text, const Dialect& dialect, bool strings_may_be_names) {
  Outline outline{.tokens = tokenize(text, dialect)};
  OutlineReader(outline, strings_may_be_names).read();
  return outline;
}

bool Outline::has(std::string_view words) const {
  return std::ranges::any_of(tokens, [&](const Token& token) { return token.is_one_of(words); });
}

}  // namespace agents::sql
