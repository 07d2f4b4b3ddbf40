#include "engines/postgres/checkpoint/diagnosis.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/omissions.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/obstacles.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/pg_dump.hpp"
#include "engines/postgres/schema/reach.hpp"

namespace agents::engines::postgres {
namespace {

// $1 is the tables whose rows a rollback would write.
constexpr const char* kLackingPrivileges = R"sql(
  SELECT oid::regclass, format('GRANT INSERT, UPDATE, DELETE ON %s TO %I', oid::regclass, current_user)
  FROM pg_class WHERE oid = ANY ($1::oid[]) AND NOT pg_has_role(relowner, 'USAGE')
    AND NOT (has_table_privilege(oid, 'INSERT') AND has_table_privilege(oid, 'UPDATE')
             AND has_table_privilege(oid, 'DELETE')))sql";

constexpr const char* kOthersTriggers = R"sql(
  SELECT DISTINCT c.oid::regclass, '' FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
  WHERE c.oid = ANY ($1::oid[]) AND NOT pg_has_role(relowner, 'USAGE') AND NOT tgisinternal
    AND tgenabled = 'O')sql";

constexpr const char* kUntrustedExtensions = R"sql(
  SELECT extname, '' FROM pg_extension
  JOIN pg_available_extension_versions ON (name, version) = (extname, extversion)
  WHERE superuser AND NOT trusted AND pg_has_role(extowner, 'USAGE') IS NOT TRUE)sql";

constexpr const char* kPartialPublications = R"sql(
  SELECT pubname, format('ALTER PUBLICATION %I SET (publish = ''insert, update, delete, truncate'')', pubname)
  FROM pg_publication WHERE NOT (pubinsert AND pubupdate AND pubdelete AND pubtruncate))sql";

constexpr const char* kNeededLocks = R"sql(
  SELECT ceil(count(*) * 2.0 / current_setting('max_connections')::int) FROM pg_class WHERE oid >= 16384
  HAVING count(*) >
    current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int)sql";

class Examination {
 public:
  explicit Examination(Link& link) : link_(link) {}

  Result<std::vector<Finding>> run(const Scope& scope, const Context& context) {
    if (!passes(check_server_version(link_))) return findings_;
    passes(check_pg_dump(link_, context));
    if (link_.reported("in_hot_standby") == "on") {
      stop("the server is a standby, so it cannot be rolled back", "connect to the primary");
    }
    TRY(link_.run("BEGIN READ ONLY;" + pinned_settings(link_)));
    for (const std::string& schema : link_.address().schemas) {
      if (!TRY(link_.query("SELECT FROM pg_namespace WHERE nspname = $1", {schema})).empty())
        continue;
      stop("there is no schema " + quote(schema),
           "correct --schema, with: agents resource add --update");
    }
    for (Omission& omission : TRY(find_omissions(link_)))
      findings_.push_back(std::move(omission.finding));
    TRY(examine_tables(TRY(list_tables(link_, scope, ""))));
    TRY(examine_database());
    TRY(link_.run("ROLLBACK"));
    return findings_;
  }

 private:
  void stop(std::string problem, std::string fix) {
    findings_.push_back({.problem = std::move(problem), .fix = std::move(fix), .fatal = true});
  }

  bool passes(const Result<void>& check) {
    if (!check) stop(check.error().message + ": " + check.error().cause, check.error().hint);
    return check.has_value();
  }

  void note(const Records& objects, std::string_view problem, std::string_view otherwise = {}) {
    if (!objects.empty()) findings_.push_back(finding_about(objects, problem, otherwise));
  }

  Result<void> examine_tables(const std::vector<LiveTable>& tables) {
    std::vector<std::string> written;
    for (const LiveTable& table : tables) {
      if (table.writable && !table.stored.excluded) written.push_back(table.oid);
    }
    const auto is_usable = [](const LiveTable& table) { return table.writable && table.readable; };
    if (!tables.empty() && std::ranges::none_of(tables, is_usable)) {
      stop("the login may not read and write any table", "log in as the owner of the tables");
    }
    const Records lacking = TRY(link_.query(kLackingPrivileges, {oid_array(written)}));
    note(lacking, "a rollback that has to insert, update and delete in {} will be refused");
    if (!lacking.empty()) findings_.back().fatal = true;
    const Records triggered = TRY(link_.query(kOthersTriggers, {oid_array(written)}));
    if (triggered.empty() || TRY(may_act_as_replica(link_))) return {};
    note(triggered,
         "the login cannot suspend the triggers on {}, so a rollback is refused if it cannot take "
         "back what they do",
         grant_to_act_as_replica(link_));
    return {};
  }

  Result<void> examine_database() {
    note(TRY(link_.query(kUntrustedExtensions)),
         "only a superuser can create the extension {} again, or in a sandbox",
         "if that is needed, the error gives the statement for one to run");
    note(TRY(link_.query(kPartialPublications)),
         "the subscribers of {} will not follow a rollback, since it does not publish every kind "
         "of change");
    for (const Record& needed : TRY(link_.query(kNeededLocks))) {
      findings_.push_back(
          {.problem = "a rollback that rebuilds most tables needs more locks than the server has",
           .fix = "set max_locks_per_transaction to " + needed[0] + ", and restart the server"});
    }
    return {};
  }

  Link& link_;
  std::vector<Finding> findings_;
};

}  // namespace

Result<std::vector<Finding>> diagnose(const Address& address, const Scope& scope,
                                      const Context& context) {
  return Examination(*TRY(Link::open(address, context.stop_token()))).run(scope, context);
}

}  // namespace agents::engines::postgres
