#include "engines/postgres/restore/replication.hpp"

#include "base/errors.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

// Each with its partitions and its parents.
constexpr const char* kPublished = R"sql(
  SELECT n.nspname, c.relname, NOT EXISTS (SELECT FROM pg_publication_rel WHERE prpubid = p.oid)
  FROM pg_publication p, pg_get_publication_tables(pubname) t, LATERAL (
    SELECT t.relid UNION SELECT relid FROM pg_partition_tree(t.relid)
    UNION SELECT relid FROM pg_partition_ancestors(t.relid)) family (id)
  JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = c.relnamespace WHERE pubinsert)sql";

constexpr const char* kSubscribed = R"sql(
  SELECT nspname, relname FROM pg_subscription_rel
  JOIN pg_class c ON c.oid = srrelid JOIN pg_namespace n ON n.oid = relnamespace)sql";

}  // namespace

Result<Replication> Replication::read(Link& link) {
  const Record roles = TRY(link.record(R"sql(
    SELECT EXISTS (SELECT FROM pg_replication_slots WHERE datoid = d.oid),
           EXISTS (SELECT subname FROM pg_subscription WHERE subdbid = d.oid)
    FROM pg_database d WHERE datname = current_database())sql"));
  Replication replication{.has_subscribers = roles[0] == "t", .has_subscriptions = roles[1] == "t"};
  for (const Record& row : replication.has_subscribers ? TRY(link.query(kPublished)) : Records()) {
    replication.published.insert(display_name(row[0], row[1]));
    if (row[2] == "t") replication.published_wholesale.insert(display_name(row[0], row[1]));
  }
  for (const Record& row :
       replication.has_subscriptions ? TRY(link.query(kSubscribed)) : Records()) {
    replication.subscribed.insert(display_name(row[0], row[1]));
  }
  return replication;
}

}  // namespace agents::engines::postgres
