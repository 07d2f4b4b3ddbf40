#include "engines/mysql/restore/diagnosis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/crossings.hpp"
#include "engines/mysql/restore/permission.hpp"
#include "engines/mysql/restore/trigger_reach.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

constexpr std::size_t kMaxNamesInAFinding = 5;

std::string labels_of(const std::vector<const Definition*>& objects) {
  std::vector<std::string> labels;
  for (const Definition* object : objects) {
    if (labels.size() < kMaxNamesInAFinding) labels.push_back("the " + object->label());
  }
  const std::size_t more = objects.size() - labels.size();
  return join(labels, ", ") + (more == 0 ? "" : fmt::format(" and {} more", more));
}

Result<bool> is_kept_from_writing(Link& link) {
  const auto is_on = [&](const char* query) {
    return parse_boolean(link.value(query).value_or("0")) != false;
  };
  if (!is_on("SELECT @@read_only")) return false;
  const Privileges privileges = TRY(Privileges::load(link, link.address().database));
  if (link.product().mariadb) return !privileges.on_server("READ_ONLY ADMIN");
  return is_on("SELECT @@super_read_only") ||
         !(privileges.on_server("SUPER") || privileges.on_server("CONNECTION_ADMIN"));
}

// Whether PROCESS would save time that anybody notices.
Result<bool> scans_much_for_lack_of_process(Link& link) {
  if (!link.product().mariadb ||
      TRY(Privileges::load(link, link.address().database)).on_server("PROCESS"))
    return false;
  return TRY(link.value("SELECT SUM(data_length) > 16 << 20 AND COUNT(*) > 1"
                        " FROM information_schema.tables"
                        " WHERE table_schema = DATABASE() AND engine = 'InnoDB'")) == "1";
}

class Examination {
 public:
  Examination(const Link& link, const Inventory& inventory, const Rights& rights,
              const Scope& scope)
      : link_(link), inventory_(inventory), rights_(rights), scope_(scope) {}

  std::vector<Finding> run(bool has_gtids) {
    check_privileges();
    for (const Definition& object : inventory_.objects) {
      if (std::string line = coverage_warning(object); !line.empty())
        findings_.push_back({object.name, std::move(line), fix_for_coverage(object)});
    }
    check_programs();
    const std::set<std::string> crossing =
        has_gtids ? crossing_triggers(inventory_.objects) : std::set<std::string>();
    for (const Definition& object : inventory_.objects) {
      if (object.type == kTrigger) check_trigger(object, crossing.contains(object.name));
    }
    return std::move(findings_);
  }

 private:
  void check_privileges() {
    const auto need = [&](const std::set<std::string>& privileges, std::string problem,
                          bool fatal) {
      std::string grant = rights_.grant_of(privileges);
      if (!grant.empty()) findings_.push_back({"", std::move(problem), std::move(grant), fatal});
    };
    std::set<std::string> for_rows = {"DELETE", "INSERT",  "LOCK TABLES",
                                      "SELECT", "TRIGGER", "UPDATE"};
    const auto has_counter = [](const Definition& object) { return !object.counter.empty(); };
    if (std::ranges::any_of(inventory_.objects, has_counter)) for_rows.insert("ALTER");
    need(for_rows, "the login lacks privileges to roll back rows", true);
    std::set<std::string> for_tables = {"ALTER", "CREATE", "DROP"};
    if (!link_.product().mariadb) for_tables.insert("REFERENCES");
    std::erase_if(for_tables, [&](const std::string& name) { return for_rows.contains(name); });
    need(for_tables, "the login lacks privileges to roll back a table's definition", false);
    std::set<std::string> to_see = {"EVENT", "SELECT", "TRIGGER"};
    if (inventory_.unseen.contains(kFunction)) to_see.insert("EXECUTE");
    if (!inventory_.unseen.empty()) need(to_see, inventory_.unseen_warning(), false);
  }

  std::string fix_for_coverage(const Definition& object) const {
    if (object.broken) return "mend it, or drop it";
    if (!object.text.empty()) return {};
    if (object.type == kView || !object.engine.empty())
      return rights_.grant_of({"SELECT", "SHOW VIEW"});
    return link_.product().mariadb ? "GRANT SELECT ON mysql.proc TO " + rights_.account()
                                   : rights_.global_grant_of("SHOW_ROUTINE");
  }

  // One finding for all that the same statements mend.
  void check_programs() {
    std::map<Lack, std::vector<const Definition*>> barred;
    for (const Definition& object : inventory_.objects) {
      if (!object.engine.empty() || object.text.empty() || object.broken) continue;
      if (const auto lack = rights_.lack_to_create(object)) barred[*lack].push_back(&object);
    }
    for (const auto& [lack, objects] : barred) {
      findings_.push_back({objects.size() == 1 ? objects[0]->name : "",
                           fmt::format("a rollback could not create {} again, since {}",
                                       labels_of(objects), lack.reason),
                           lack.fix});
    }
  }

  void check_trigger(const Definition& trigger, bool is_crossing) {
    const std::optional<Lack> lack = rights_.lack_to_create(trigger);
    if (!lack || (!is_crossing && sql::is_excluded(trigger.table, scope_))) return;
    const TriggerReach reach = TriggerReach::of(trigger, inventory_, link_.address().database);
    std::string hazard = reach.hazard;
    for (const Definition* table : reach.tables) {
      if (hazard.empty() && sql::is_excluded(table->name, scope_))
        hazard = "writes the excluded " + table->label();
    }
    if (is_crossing)
      hazard = "uses tables with and without transactions, which GTIDs let no lock hold together";
    if (hazard.empty()) return;
    findings_.push_back(
        {trigger.name,
         fmt::format("a rollback{} will be refused: the {} cannot be suspended, and it {}",
                     is_crossing ? ""
                                 : fmt::format(" that has to {} rows of {}",
                                               to_lower(trigger.event), quote(trigger.table)),
                     trigger.label(), hazard),
         lack->fix, true});
  }

  const Link& link_;
  const Inventory& inventory_;
  const Rights& rights_;
  const Scope& scope_;
  std::vector<Finding> findings_;
};

}  // namespace

Result<std::vector<Finding>> diagnose(const Address& address, const Scope& scope,
                                      const Context& context) {
  const auto link = TRY(open_pinned(address));
  if (!link->has_database()) TRY(link->select_database());  // For its error.
  const StopRelay relay(*link, context);
  const Inventory inventory = TRY(read_inventory(*link));
  const Rights rights = TRY(Rights::load(*link));
  const bool has_gtids = !link->product().mariadb &&
                         TRY(link->value("SELECT @@enforce_gtid_consistency = 'ON'")) == "1";
  std::vector<Finding> findings = Examination(*link, inventory, rights, scope).run(has_gtids);
  if (TRY(is_kept_from_writing(*link))) {
    findings.push_back({"", "the server is read-only, as a replica is",
                        "register the server that takes the writes", true});
  }
  if (TRY(scans_much_for_lack_of_process(*link))) {
    findings.push_back({"",
                        "while other sessions are connected, a checkpoint after a change reads "
                        "every table, since the login cannot see their transactions",
                        rights.global_grant_of("PROCESS")});
  }
  return findings;
}

}  // namespace agents::engines::mysql
