#include "engines/mysql/restore/permission.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/ddl.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;
using Names = std::set<std::string>;

constexpr unsigned kHasSystemUser = 80016;
constexpr unsigned kHasSetAnyDefiner = 80200;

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

Names needed_for_tables(const Plan& plan, const Inventory& present, const Inventory& target) {
  Names needed;
  for (const KeptTable& table : plan.refills) {
    needed.insert(table.events.begin(), table.events.end());
    needed.insert("TRIGGER");
  }
  if (!plan.recounts.empty() || !plan.alters.empty()) needed.insert("ALTER");
  // For the trial on stand-ins.
  if (!plan.alters.empty()) needed.insert({"CREATE", "DROP"});
  if (target.exists && present.options != target.options) needed.insert("ALTER");
  if (target.exists != present.exists) needed.insert(target.exists ? "CREATE" : "DROP");
  return needed;
}

// Whether the function says that a replica can repeat it.
bool is_declared_safe(const Definition& function) {
  const Tokens tokens = tokens_of(function);
  return std::ranges::adjacent_find(tokens, [](const sql::Token& a, const sql::Token& b) {
           return (b.is("DETERMINISTIC") && !a.is("NOT")) ||
                  (a.is_one_of("NO READS") && b.is("SQL"));
         }) != tokens.end();
}

}  // namespace

Result<Rights> Rights::load(Link& link) {
  Rights rights;
  rights.privileges_ = TRY(Privileges::load(link, link.address().database));
  rights.product_ = link.product();
  rights.database_ = link.address().database;
  rights.account_ = TRY(account_of(link));
  const Record session = TRY(link.records("SELECT CURRENT_USER(), @@collation_database,"
                                          " @@log_bin AND NOT @@log_bin_trust_function_creators"))
                             .at(0);
  rights.login_ = session[0];
  rights.collation_ = session[1];
  rights.distrusts_programs_ = session[2] == "1";
  return rights;
}

std::string Rights::grant_of(const std::set<std::string>& privileges) const {
  std::vector<std::string> missing;
  std::ranges::copy_if(privileges, std::back_inserter(missing),
                       [&](const std::string& name) { return !privileges_.on_database(name); });
  if (missing.empty()) return {};
  return fmt::format("GRANT {} ON {}.* TO {}", join(missing, ", "), quote_name(database_),
                     account_);
}

std::string Rights::global_grant_of(std::string_view privileges) const {
  return fmt::format("GRANT {} ON *.* TO {}", privileges, account_);
}

std::optional<Lack> Rights::lack_to_create(const Definition& object) const {
  return lack_for(object, needed_with_collation(object), true);
}

Names Rights::needed_with_collation(const Definition& object) const {
  Names needed = needed_to_create(object, product_);
  const std::string& made_under = object.environment.database_collation;
  if (!made_under.empty() && made_under != collation_) needed.insert("ALTER");
  return needed;
}

std::optional<Lack> Rights::lack_for(const Definition& object, const Names& on_database,
                                     bool creates) const {
  std::vector<std::string> reasons;
  std::vector<std::string> fixes;
  if (std::string grant = grant_of(on_database); !grant.empty()) {
    reasons.emplace_back("the login lacks a privilege");
    fixes.push_back(std::move(grant));
  }
  const std::string definer = object.engine.empty() ? definer_of(object.text) : "";
  if (const auto missing = lacking_to_act_as(definer, creates); !missing.empty()) {
    reasons.push_back("the definer is " + quote(definer));
    fixes.push_back(global_grant_of(join(missing, ", ")));
  }
  const bool is_logged = object.type == kTrigger || object.type == kFunction;
  if (creates && is_logged && distrusts_programs_ &&
      (!privileges_.on_server("SUPER") ||
       (object.type == kFunction && !is_declared_safe(object)))) {
    reasons.emplace_back("the binary log is on");
    fixes.emplace_back("SET GLOBAL log_bin_trust_function_creators = 1");
  }
  if (reasons.empty()) return std::nullopt;
  return Lack{join(reasons, " and "), join(fixes, "; ")};
}

std::vector<std::string> Rights::lacking_to_act_as(const std::string& definer, bool creates) const {
  std::vector<std::string> missing;
  if (definer.empty() || definer == login_) return missing;
  const auto has = [&](const char* privilege) { return privileges_.on_server(privilege); };
  if (creates && std::ranges::none_of(
                     std::array{"SUPER", "SET USER", "SET_ANY_DEFINER", "SET_USER_ID"}, has)) {
    const char* on_mysql = product_.version < kHasSetAnyDefiner ? "SET_USER_ID" : "SET_ANY_DEFINER";
    missing.emplace_back(product_.mariadb ? "SET USER" : on_mysql);
  }
  // Which other accounts MySQL counts as the system's, an ordinary login cannot find out.
  if (!product_.mariadb && product_.version >= kHasSystemUser && definer.starts_with("root@") &&
      !has("SYSTEM_USER")) {
    missing.emplace_back("SYSTEM_USER");
  }
  return missing;
}

Result<std::vector<Obstacle>> Rights::check(const Plan& plan, const Inventory& present,
                                            const Inventory& target) const {
  Names for_tables = needed_for_tables(plan, present, target);
  Names for_programs;
  std::vector<Obstacle> obstacles;
  const auto weigh = [&](const Definition& object, Names needed, bool creates) {
    const auto lack = object.engine.empty() ? lack_for(object, needed, creates) : std::nullopt;
    (object.engine.empty() ? for_programs : for_tables).merge(needed);
    if (!lack) return;
    const Failure refusal =
        fail(ErrorCode::kPermissionDenied,
             fmt::format("cannot {} the {}", creates ? "create" : "drop", object.label()),
             lack->reason, administrator_runs(lack->fix));
    obstacles.push_back({object, refusal.value()});
  };
  for (const Definition* object : plan.creates)
    weigh(*object, needed_with_collation(*object), true);
  for (const Definition* object : plan.drops) weigh(*object, needed_to_drop(*object), false);
  if (grant_of(for_tables).empty()) return obstacles;
  for_tables.merge(for_programs);
  return fail(ErrorCode::kPermissionDenied, "the login lacks a privilege that this needs", {},
              administrator_runs(grant_of(for_tables)));
}

std::string administrator_runs(std::string_view statements) {
  return fmt::format("have an administrator run: {}", statements);
}

}  // namespace agents::engines::mysql
