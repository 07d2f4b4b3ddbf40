#include "engines/postgres/restore/large_object_sync.hpp"

#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::postgres {
namespace {

// The statements that give the object $1 that size, owner, privileges and comment.
constexpr const char* kLargeObjectRepairs = R"sql(
  SELECT concat(
    (SELECT CASE WHEN lo_lseek64(file, 0, 2) + lo_close(file) <> $2::int8 THEN format(
       'SELECT lo_truncate64(file, %s), lo_close(file) FROM lo_open(%s, x''20000''::int) file;',
       $2::int8, oid) END FROM lo_open(oid, x'40000'::int) file),
    CASE WHEN coalesce(obj_description(oid, 'pg_largeobject'), '') <> $5::text
      THEN format('COMMENT ON LARGE OBJECT %s IS %L;', oid, $5::text) END,
    CASE WHEN pg_get_userbyid(lomowner) <> $3::name
      THEN format('ALTER LARGE OBJECT %s OWNER TO %I;', oid, $3::name) END,
    CASE WHEN acl <> $4::aclitem[] THEN concat(
      format('REVOKE ALL ON LARGE OBJECT %s FROM PUBLIC, %I', oid, $3::name),
      (SELECT string_agg(', ' || grantee::regrole, '') FROM aclexplode(acl) WHERE grantee <> 0),
      ' CASCADE;',
      (SELECT string_agg(format(
         CASE WHEN pg_get_userbyid(grantor) = $3::name THEN '%2$s' ELSE 'SET ROLE %s; %s RESET ROLE;' END,
         grantor::regrole,
         format('GRANT %s ON LARGE OBJECT %s TO %s %s;', privilege_type, oid,
                CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)), '' ORDER BY place)
       FROM unnest($4::aclitem[]) WITH ORDINALITY items (item, place), aclexplode(ARRAY[item]))) END)
  FROM pg_largeobject_metadata, coalesce(lomacl, acldefault('L', lomowner)) acl
  WHERE oid = $1::oid)sql";

// A query for the oids that the tables $1 hold, in columns of the type oid or of a domain such as
// lo.
constexpr const char* kHeldOids = R"sql(
  SELECT string_agg(format('SELECT %I::oid FROM ONLY %s', attname, attrelid::regclass), ' UNION ALL ')
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
  WHERE attrelid = ANY ($1::oid[]) AND attnum > 0 AND 'oid'::regtype IN (t.oid, typbasetype)
    AND has_column_privilege(attrelid, attnum, 'SELECT'))sql";

// Passes on the fields of each row that one side has and the other lacks, the present's first.
Result<void> for_each_difference(const rows::Table& present, const rows::Table& target,
                                 const std::function<Result<void>(rows::Side, Record)>& sink,
                                 const Job& job) {
  auto unmatched = TRY(rows::MultisetDifference::between(present.pieces, target.pieces, job));
  for (const rows::Side side : {rows::Side::kBefore, rows::Side::kAfter}) {
    const auto decode = [&](std::string_view line) {
      Record fields;
      for (const std::string_view field : split(line, '\t')) {
        fields.push_back(rows::decode_field(field).value_or(""));
      }
      return sink(side, std::move(fields));
    };
    TRY(unmatched.for_each(side, decode, job));
  }
  return {};
}

class LargeObjectSync {
 public:
  LargeObjectSync(Link& link, const LargeObjects& present, const rows::Snapshot& target,
                  const Job& job)
      : link_(link),
        present_(present),
        blocks_(*target.table(LargeObjects::kBlocks)),
        list_(*target.table(LargeObjects::kList)),
        job_(job) {
    for (const std::string_view oid : split(list_.note, ' ')) spared_.emplace(oid);
  }

  Result<void> run(std::span<const LiveTable> tables, LockBudget& budget) {
    TRY(create_missing());
    TRY(spare_those_of_excluded(tables));
    TRY(write_blocks());
    for (const auto& [oid, fields] : changed_) {
      const std::string repairs = TRY(link_.record(kLargeObjectRepairs, fields))[0];
      if (repairs.empty()) continue;
      TRY(link_.run(repairs));
      TRY(budget.step());
    }
    for (const std::string& oid : unwanted_) {
      if (spared_.contains(oid)) continue;
      TRY(link_.query("SELECT lo_unlink($1)", {oid}));
      TRY(budget.step());
    }
    return {};
  }

  Result<void> verify(const LargeObjects& reached) {
    const auto reject = [&](rows::Side /*side*/, const Record& fields) -> Result<void> {
      if (spared_.contains(fields.at(0))) return {};
      return fail(ErrorCode::kBusy,
                  "the large object " + fields[0] + " would not be as in the checkpoint",
                  "another connection may be writing it", "try again");
    };
    TRY(for_each_difference(reached.list, list_, reject, job_));
    return for_each_difference(reached.blocks, blocks_, reject, job_);
  }

 private:
  Result<void> create_missing() {
    const auto sort_out = [&](rows::Side side, Record fields) -> Result<void> {
      std::string oid = fields.at(0);
      if (side == rows::Side::kBefore) {
        unwanted_.insert(std::move(oid));
        return {};
      }
      if (unwanted_.erase(oid) == 0) TRY(link_.query("SELECT lo_create($1)", {oid}));
      changed_.emplace(std::move(oid), std::move(fields));
      return {};
    };
    return for_each_difference(present_.list, list_, sort_out, job_);
  }

  Result<void> spare_those_of_excluded(std::span<const LiveTable> tables) {
    std::vector<std::string> excluded;
    for (const LiveTable& table : tables) {
      if (table.stored.excluded && table.populated) excluded.push_back(table.oid);
    }
    if (unwanted_.empty() || excluded.empty()) return {};
    const std::string held = TRY(link_.record(kHeldOids, {"{" + join(excluded, ",") + "}"}))[0];
    if (held.empty()) return {};
    const std::vector<std::string> unwanted(unwanted_.begin(), unwanted_.end());
    for (Record& row : TRY(link_.query("SELECT unnest($1::oid[]) INTERSECT (" + held + ")",
                                       {"{" + join(unwanted, ",") + "}"}))) {
      spared_.insert(std::move(row[0]));
    }
    return {};
  }

  // A block that only the present has is all zeros in the target, or lies beyond its end.
  Result<void> write_blocks() {
    std::map<Record, std::size_t> to_clear;  // The size of each, by its oid and offset.
    const auto write = [&](rows::Side side, const Record& fields) -> Result<void> {
      const Record place = {fields.at(0), fields.at(1)};
      if (side == rows::Side::kAfter) {
        to_clear.erase(place);
        TRY(link_.query("SELECT lo_put($1, $2, $3)", fields));
      } else if (!unwanted_.contains(fields[0])) {
        to_clear[place] = (fields.at(2).size() / 2) - 1;
      }
      return {};
    };
    TRY(for_each_difference(present_.blocks, blocks_, write, job_));
    for (const auto& [place, size] : to_clear) {
      TRY(link_.query("SELECT lo_put($1, $2, decode(repeat('00', $3), 'hex'))",
                      {place[0], place[1], std::to_string(size)}));
    }
    return {};
  }

  Link& link_;
  const LargeObjects& present_;
  const rows::Table& blocks_;
  const rows::Table& list_;
  const Job& job_;
  std::set<std::string> spared_;
  std::set<std::string> unwanted_;
  std::map<std::string, Record> changed_;  // Their rows in the target's list.
};

}  // namespace

bool large_objects_differ(const LargeObjects& present, const rows::Snapshot& target) {
  const rows::Table* blocks = target.table(LargeObjects::kBlocks);
  const rows::Table* list = target.table(LargeObjects::kList);
  if (blocks == nullptr || list == nullptr || list->excluded || present.list.excluded) return false;
  return blocks->sum() != present.blocks.sum() || list->sum() != present.list.sum();
}

Result<LargeObjects> sync_large_objects(Link& link, const Capture& present,
                                        const rows::Snapshot& target, LockBudget& budget,
                                        const Job& job) {
  if (!large_objects_differ(present.large_objects, target)) return present.large_objects;
  LargeObjectSync sync(link, present.large_objects, target, job);
  TRY(retitled(sync.run(present.live, budget), "cannot restore the large objects"));
  LargeObjects reached = TRY(LargeObjects::read(link, target, job));
  TRY(sync.verify(reached));
  return reached;
}

}  // namespace agents::engines::postgres
