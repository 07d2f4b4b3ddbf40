#include "engines/mysql/restore/proof.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/schema/table_text.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

class Proof {
 public:
  Proof(Link& link, Stage& stage, const Plan& plan, const Inventory& target)
      : editor_(link),
        database_(link.address().database),
        stage_(stage),
        plan_(plan),
        target_(target) {}

  // The stand-in's name; nothing if it cannot be tried.
  Result<std::optional<std::string>> stand_in_for(const Definition& object) {
    if (const auto [known, is_new] = tried_.try_emplace(&object); !is_new) return known->second;
    Definition copy = object;
    copy.name = new_stand_in_name();
    copy.environment.database_collation.clear();
    if (object.type == kPackageBody) {
      const Definition* package = target_.find(kPackage, object.name);
      const auto name = package == nullptr ? std::nullopt : TRY(stand_in_if_possible(*package));
      if (!name) return std::nullopt;
      copy.name = *name;
    }
    const std::optional<std::string> text = TRY(text_for(object, copy.name));
    if (!text) return std::nullopt;
    copy.text = *text;
    auto created = editor_.create(copy);
    if (!created) created.error().message = "cannot create the " + object.label();
    TRY(std::move(created));
    return tried_[&object] = copy.name;
  }

 private:
  // One that stays may well be beyond this login.
  Result<std::optional<std::string>> stand_in_if_possible(const Definition& object) {
    if (std::ranges::count(plan_.creates, &object) > 0) return stand_in_for(object);
    return object.text.empty() ? std::nullopt : stand_in_for(object).value_or(std::nullopt);
  }

  Result<std::optional<std::string>> text_for(const Definition& object, const std::string& name) {
    const Tokens tokens = tokens_of(object);
    TextEdit edit(object.text);
    const std::string_view keyword = split(keyword_of(object.type), ' ').back();
    const std::size_t at = replace_name_after(keyword, tokens, edit, name);
    if (object.type == kTrigger) {
      const std::optional<std::string> table = stage_.stand_in_for(object.table);
      if (!table) return std::nullopt;
      replace_name_after("ON", std::span(tokens).subspan(at), edit, *table);
    } else if (object.type == kView) {
      if (!TRY(repoint_view(std::span(tokens).subspan(at), edit))) return std::nullopt;
    } else if (object.type == kEvent) {
      if (!status_of(object).empty()) edit.replace(status_of(object), "DISABLE");
    } else if (object.type == kPackage || object.type == kPackageBody) {
      if (equals_ignoring_case(name_in(tokens.back()), object.name))
        edit.replace(tokens.back().text, name);
    } else if (has_word(tokens, "USING") && has_word(tokens, "LANGUAGE") &&
               std::ranges::count(plan_.creates, kLibrary, &Definition::type) > 0) {
      return std::nullopt;  // It may use a library that is yet to come.
    }
    return edit.text();
  }

  // Gives the place after the name.
  static std::size_t replace_name_after(std::string_view keyword,
                                        std::span<const sql::Token> tokens, TextEdit& edit,
                                        std::string_view name) {
    std::size_t first = 1;
    while (first < tokens.size() && !tokens[first - 1].is(keyword)) ++first;
    if (first + 3 < tokens.size() && tokens[first].is("IF")) first += 3;  // NOT EXISTS
    if (first + 2 >= tokens.size()) return tokens.size();
    const std::size_t last = tokens[first + 1].is(".") ? first + 2 : first;
    edit.replace(sql::text_between(tokens[first], tokens[last]), name);
    return last + 1;
  }

  static bool names_a_common_table(std::span<const sql::Token> tokens, std::size_t at) {
    return is_at(tokens, at - 1, "WITH RECURSIVE") ||
           (is_at(tokens, at - 1, ",") && is_at(tokens, at + 1, "AS") &&
            is_at(tokens, at + 2, "("));
  }

  // `whole` is the name that ends with the token `at`.
  Result<bool> repoint_table(std::span<const sql::Token> tokens, std::size_t at,
                             std::string_view whole, TextEdit& edit) {
    const std::string name = name_in(tokens[at]);
    const Definition* view = target_.find(kView, name);
    const auto other =
        view == nullptr ? stage_.stand_in_for(name) : TRY(stand_in_if_possible(*view));
    if (!other || is_at(tokens, at + 1, "FOR PARTITION")) return false;
    const bool has_alias =
        at + 1 < tokens.size() && tokens[at + 1].kind == sql::Token::Kind::kQuotedName;
    edit.replace(whole, has_alias ? *other : *other + " " + std::string(tokens[at].text));
    return true;
  }

  // The server opens all that a view uses, even the tables of its functions, and those are locked.
  Result<bool> repoint_view(std::span<const sql::Token> tokens, TextEdit& edit) {
    if (has_word(tokens, "nextval lastval setval")) return false;
    std::set<std::string> common_tables;
    bool expects_table = false;
    for (std::size_t at = 0; at < tokens.size(); ++at) {
      if (tokens[at].is("(")) continue;
      const bool is_table =
          std::exchange(expects_table, is_at(tokens, at, "FROM JOIN STRAIGHT_JOIN"));
      if (!is_name(tokens[at]) || at == 0) continue;
      if (names_a_common_table(tokens, at)) common_tables.insert(name_in(tokens[at]));
      if (tokens[at].kind != sql::Token::Kind::kQuotedName) continue;
      const std::size_t first = at;
      while (is_at(tokens, at + 1, ".") && at + 2 < tokens.size()) at += 2;
      if (at > first && name_in(tokens[first]) != database_) continue;
      const std::string name = name_in(tokens[at]);
      const std::string_view whole = sql::text_between(tokens[first], tokens[at]);
      if (at == first + 4) {  // A column, with its table and its database.
        edit.replace(whole, sql::text_between(tokens[first + 2], tokens[at]));
      } else if (is_at(tokens, at + 1, "(") && has_function(name)) {
        edit.replace(whole, "json_array");  // It takes any arguments.
      } else if (is_table && !common_tables.contains(name) &&
                 !TRY(repoint_table(tokens, at, whole, edit))) {
        return false;
      }
    }
    return true;
  }

  bool has_function(const std::string& name) const {
    return std::ranges::any_of(target_.objects, [&](const Definition& object) {
      return object.type == kFunction && equals_ignoring_case(object.name, name);
    });
  }

  Editor editor_;
  std::string database_;
  Stage& stage_;
  const Plan& plan_;
  const Inventory& target_;
  std::map<const Definition*, std::optional<std::string>> tried_;
};

}  // namespace

Result<std::vector<Obstacle>> try_programs(Link& link, Stage& stage, const Plan& plan,
                                           const Inventory& target) {
  Proof proof(link, stage, plan, target);
  std::vector<Obstacle> obstacles;
  for (const Definition* object : plan.creates) {
    if (!object->engine.empty() || object->type == kHistogram) continue;
    const auto tried = proof.stand_in_for(*object);
    if (tried) continue;
    if (!is_refusal(tried.error())) return Failure(tried.error());
    obstacles.push_back({*object, tried.error()});
  }
  // The replacements are to have none of these.
  for (const Definition& program : TRY(list_programs(link, Owner::kRestore))) {
    TRY(Editor(link).drop(program));
  }
  return obstacles;
}

}  // namespace agents::engines::mysql
