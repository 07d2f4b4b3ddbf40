#include "engines/mysql/restore/permission.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/privileges.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;
using Names = std::set<std::string>;

// Without TRIGGER a login cannot see the triggers that would fire, or go with their table.
Names needed_to_drop(const Definition& object) {
  switch (object.type) {
    case kTable: return {"DROP", "TRIGGER"};
    case kSequence:
    case kView: return {"DROP"};
    case kTrigger: return {"TRIGGER"};
    case kEvent: return {"EVENT"};
    case kHistogram: return {"INSERT", "SELECT"};
    default: return {"ALTER ROUTINE"};
  }
}

Names needed_to_create(const Definition& object, const Product& product) {
  switch (object.type) {
    case kSequence:
    case kTable: {
      Names needed = {"ALTER", "CREATE", "DROP", "INSERT", "SELECT", "LOCK TABLES"};
      if (!product.mariadb && !relations_named_in(object.text).empty()) needed.insert("REFERENCES");
      return needed;
    }
    case kView: return {"CREATE VIEW", "DROP", "SELECT"};
    case kTrigger: return {"TRIGGER"};
    case kEvent: return {"EVENT"};
    case kHistogram: return {"INSERT", "SELECT"};
    default: return {"CREATE ROUTINE", "ALTER ROUTINE"};
  }
}

Result<Names> needed_on_database(Link& link, const Plan& plan, const Inventory& present,
                                 const Inventory& target) {
  Names needed;
  const std::string collation = TRY(link.value("SELECT @@collation_database"));
  for (const Definition* object : plan.drops) needed.merge(needed_to_drop(*object));
  for (const Definition* object : plan.creates) {
    needed.merge(needed_to_create(*object, link.product()));
    const std::string& made_under = object->environment.database_collation;
    if (!made_under.empty() && made_under != collation) needed.insert("ALTER");
  }
  if (!plan.refills.empty()) needed.insert({"DELETE", "INSERT", "TRIGGER"});
  if (!plan.recounts.empty()) needed.insert("ALTER");
  if (target.exists && present.options != target.options) needed.insert("ALTER");
  if (target.exists != present.exists) needed.insert(target.exists ? "CREATE" : "DROP");
  return needed;
}

Failure lacks(Link& link, const std::string& privilege, const std::string& purpose) {
  return fail(ErrorCode::kPermissionDenied,
              fmt::format("the login needs the privilege {} to {}", privilege, purpose), {},
              fmt::format("use a login that has it, or have it granted: GRANT {} ON *.* TO {}",
                          privilege, account_of(link).value_or("…")));
}

Result<void> check_definers(Link& link, const Plan& plan, const Privileges& privileges) {
  const std::string login = TRY(link.value("SELECT CURRENT_USER()"));
  const Product& product = link.product();
  const bool may_name_others =
      std::ranges::any_of(std::array{"SUPER", "SET USER", "SET_ANY_DEFINER", "SET_USER_ID"},
                          [&](const char* privilege) { return privileges.on_server(privilege); });
  // Which other accounts MySQL counts as the system's, an ordinary login cannot find out.
  const bool may_touch_roots =
      product.mariadb || product.version < 80016 || privileges.on_server("SYSTEM_USER");
  const char* naming_others = product.mariadb ? "SET USER" : "SET_ANY_DEFINER";
  const auto check = [&](std::string_view verb, const Definition& object) -> Result<void> {
    const std::string definer = definer_of(object.text);
    if (definer.empty() || definer == login) return {};
    const std::string purpose =
        fmt::format("{} the {}, whose definer is '{}'", verb, object.label(), definer);
    if (verb == "create" && !may_name_others) return lacks(link, naming_others, purpose);
    if (definer.starts_with("root@") && !may_touch_roots)
      return lacks(link, "SYSTEM_USER", purpose);
    return {};
  };
  for (const Definition* object : plan.creates) TRY(check("create", *object));
  for (const Definition* object : plan.drops) TRY(check("drop", *object));
  return {};
}

Result<bool> distrusts_programs(Link& link) {
  return TRY(link.value("SELECT @@log_bin AND NOT @@log_bin_trust_function_creators")) == "1";
}

// Whether the function says that a replica can repeat it.
bool is_declared_safe(const Definition& function) {
  const Tokens tokens = tokens_of(function);
  return std::ranges::adjacent_find(tokens, [](const sql::Token& a, const sql::Token& b) {
           return (b.is("DETERMINISTIC") && !a.is("NOT")) ||
                  (a.is_one_of("NO READS") && b.is("SQL"));
         }) != tokens.end();
}

Result<void> check_binary_log(Link& link, const Plan& plan, const Privileges& privileges) {
  const auto logged = std::ranges::find_if(plan.creates, [](const Definition* object) {
    return object->type == kTrigger || object->type == kFunction;
  });
  if (logged == plan.creates.end() || privileges.on_server("SUPER") ||
      !TRY(distrusts_programs(link))) {
    return {};
  }
  Failure failure =
      lacks(link, "SUPER", "create the " + (*logged)->label() + " while the binary log is on");
  advise(failure.value(),
         "set log_bin_trust_function_creators on the server, or " + failure.value().hint);
  return failure;
}

}  // namespace

Result<std::vector<std::string>> barred_by_binary_log(Link& link, const Inventory& inventory) {
  std::vector<const Definition*> logged;
  for (const Definition& object : inventory.objects) {
    if (!object.text.empty() && (object.type == kTrigger || object.type == kFunction))
      logged.push_back(&object);
  }
  std::vector<std::string> lines;
  if (logged.empty() || !TRY(distrusts_programs(link))) return lines;
  if (!TRY(Privileges::load(link, link.address().database)).on_server("SUPER")) {
    lines.emplace_back(
        "a rollback that has to create a trigger or function will be refused: with the binary log "
        "on, that takes SUPER or log_bin_trust_function_creators");
    return lines;
  }
  for (const Definition* object : logged) {
    if (object->type != kFunction || is_declared_safe(*object)) continue;
    lines.push_back(fmt::format(
        "a rollback that has to create the {} will be refused: with the binary log on, one that is "
        "not DETERMINISTIC takes log_bin_trust_function_creators",
        object->label()));
  }
  return lines;
}

Result<void> check_permission(Link& link, const Plan& plan, const Inventory& present,
                              const Inventory& target) {
  const Privileges privileges = TRY(Privileges::load(link, link.address().database));
  std::vector<std::string> missing;
  for (const std::string& name : TRY(needed_on_database(link, plan, present, target))) {
    if (!privileges.on_database(name)) missing.push_back(name);
  }
  if (!missing.empty()) {
    return fail(ErrorCode::kPermissionDenied, "the login lacks a privilege that this needs", {},
                fmt::format("have it granted: GRANT {} ON {}.* TO {}", join(missing, ", "),
                            quote_name(link.address().database), TRY(account_of(link))));
  }
  TRY(check_definers(link, plan, privileges));
  return check_binary_log(link, plan, privileges);
}

}  // namespace agents::engines::mysql
