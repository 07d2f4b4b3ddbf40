#include "engines/mysql/restore/trigger_reach.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "engines/mysql/sql/hazards.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;
using TokenSpan = std::span<const sql::Token>;

constexpr std::string_view kWriteModifiers = "DELAYED HIGH_PRIORITY IGNORE INTO LOW_PRIORITY QUICK";

// If a statement that changes rows starts there: a stretch of it that names all its targets.
TokenSpan targets_at(TokenSpan text, std::size_t at) {
  const bool inserts = text[at].is_one_of("INSERT REPLACE") && !is_at(text, at + 1, "(");
  const bool changes = text[at].is_one_of("UPDATE DELETE") && !is_at(text, at - 1, "FOR KEY");
  if ((!inserts && !changes) || is_at(text, at - 1, "BEFORE AFTER OR")) return {};
  std::size_t first = at + 1;
  while (is_at(text, first, kWriteModifiers)) ++first;
  std::size_t end = first;
  if (inserts) end += is_at(text, first + 1, ".") ? 3U : 1U;
  for (int depth = 0; changes && end < text.size(); ++end) {
    if (depth == 0 && text[end].is_one_of("SET WHERE ;") && !text[end - 1].is(".")) break;
    if (text[end].is_one_of("( )")) depth += text[end].is("(") ? 1 : -1;
  }
  return text.subspan(first, std::min(end, text.size()) - first);
}

class ReachFinder {
 public:
  ReachFinder(const Inventory& inventory, const std::string& database,
              const std::set<const Definition*>& absent)
      : inventory_(inventory), database_(database), absent_(absent) {}

  TriggerReach from(const Definition& trigger) {
    if (inventory_.unseen.size() > inventory_.unseen.count(kEvent))
      warn("may use something that the login cannot see");
    run(trigger);
    return std::move(reach_);
  }

 private:
  void warn(std::string hazard) {
    if (reach_.hazard.empty()) reach_.hazard = std::move(hazard);
  }

  // A trigger, a routine, or a view that is read.
  void run(const Definition& program) {
    if (absent_.contains(&program) || !run_.insert(&program).second) return;
    if (program.type == kTrigger) reach_.triggers.insert(&program);
    if (program.text.empty())
      warn("uses the " + program.label() + ", which the login may not read");
    const Tokens text = tokens_of(program);
    if (text.empty()) return;
    if (moves_sequence(text) || has_word(text, "NEXTVAL")) warn("moves a sequence");
    if (has_word(text, "FOREIGN_KEY_CHECKS")) warn("can turn on cascades");
    if (!Hazards().escape_in(text).empty()) warn("uses the server's files or settings");
    check_qualifiers(text, "FROM JOIN STRAIGHT_JOIN CALL");
    for (std::size_t at = 0; at < text.size(); ++at) {
      write_all(targets_at(text, at));
      for (const Definition* named : objects_named(text[at])) {
        if (named->engine.empty()) run(*named);
      }
    }
  }

  void write_all(TokenSpan targets) {
    check_qualifiers(targets, "FROM JOIN STRAIGHT_JOIN USING ,");
    const auto first =
        std::ranges::find_if(targets, [](const sql::Token& t) { return !t.is("("); });
    if (targets.end() - first > 1 && first[1].is(".")) check_qualifier(*first);
    write_named(targets);
  }

  void write_named(TokenSpan text) {
    for (const sql::Token& token : text) {
      for (const Definition* named : objects_named(token)) {
        if (named->type == kView || !named->engine.empty()) write(*named);
      }
    }
  }

  void write(const Definition& relation) {
    if (!written_.insert(&relation).second) return;
    if (relation.type == kView) {
      write_named(tokens_of(relation));
      return;
    }
    if (relation.type == kSequence || contains(relation.text, "nextval(")) warn("moves a sequence");
    if (storage_of(relation) != Storage::kTransactional)
      warn(fmt::format("writes the {} {}", relation.engine, relation.label()));
    reach_.tables.insert(&relation);
    for (const Definition& object : inventory_.objects) {
      if (object.type == kTrigger && object.table == relation.name) run(object);
    }
  }

  // The login may not even see the other database, so it is known by where its name stands: after
  // one of `openers`, or before a function's name.
  void check_qualifiers(TokenSpan text, std::string_view openers) {
    bool is_opened = false;
    for (std::size_t at = 0; at + 2 < text.size(); ++at) {
      if (text[at].is("(")) continue;
      const bool is_qualifier = is_name(text[at]) && text[at + 1].is(".") && is_name(text[at + 2]);
      if (is_qualifier && (is_opened || is_at(text, at + 3, "(")) && !text[at].is_one_of("NEW OLD"))
        check_qualifier(text[at]);
      is_opened = text[at].is_one_of(openers);
    }
  }

  void check_qualifier(const sql::Token& token) {
    if (name_in(token) != database_) warn("uses the database " + quote(name_in(token)));
  }

  std::vector<const Definition*> objects_named(const sql::Token& token) const {
    std::vector<const Definition*> found;
    if (!is_name(token)) return found;
    const std::string name = name_in(token);
    for (const Definition& object : inventory_.objects) {
      if (object.type <= kView && equals_ignoring_case(object.name, name)) found.push_back(&object);
    }
    return found;
  }

  const Inventory& inventory_;
  const std::string& database_;
  const std::set<const Definition*>& absent_;
  std::set<const Definition*> run_;
  std::set<const Definition*> written_;
  TriggerReach reach_;
};

}  // namespace

TriggerReach TriggerReach::of(const Definition& trigger, const Inventory& inventory,
                              const std::string& database,
                              const std::set<const Definition*>& absent) {
  return ReachFinder(inventory, database, absent).from(trigger);
}

}  // namespace agents::engines::mysql
