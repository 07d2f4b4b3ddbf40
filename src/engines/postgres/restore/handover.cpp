#include "engines/postgres/restore/handover.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/plan_options.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using RoleNames = std::set<std::string>;

// A role that may own things here: its name, that in SQL, and that in an access list.
constexpr const char* kHeir = R"sql(
  SELECT rolname, quote_ident(rolname), split_part((acldefault('L', oid))[1]::text, '=rw/', 1)
  FROM pg_roles WHERE rolname = $1)sql";

bool is_about_public_schema(const Entry& entry) {
  return entry.schema.empty() && entry.tag == (entry.type == "SCHEMA" ? "public" : "SCHEMA public");
}

// The places of the roles that a statement names. Of a grant, the last is the grantee.
std::vector<std::size_t> roles_named_in(ddl::Tokens tokens, const Entry& entry) {
  std::vector<std::size_t> places;
  if (entry.type.ends_with("ACL")) {
    places = {ddl::find(tokens, {"SESSION", "AUTHORIZATION"}) + 2,
              ddl::find(tokens, {"FOR", "ROLE"}) + 2,
              std::min(ddl::find(tokens, {"TO"}), ddl::find(tokens, {"FROM"})) + 1};
  } else if (entry.type == "POLICY" && ddl::find(tokens, {"TO"}) < ddl::find(tokens, {"("})) {
    places = {ddl::find(tokens, {"TO"}) + 1};
    while (sql::is_at(tokens, places.back() + 1, ",")) places.push_back(places.back() + 2);
  } else if (ddl::reads(tokens, 0, {"ALTER", "ROLE"})) {
    places = {2};
  } else if (entry.type == "USER MAPPING") {
    places = {ddl::find(tokens, {"FOR"}) + 1};
  }
  std::erase_if(places,
                [&](std::size_t at) { return at >= tokens.size() || tokens[at].is("PUBLIC"); });
  return places;
}

class Handover {
 public:
  Handover(Entries& entries, std::vector<std::string>& warnings, const Job& job)
      : entries_(entries), warnings_(warnings), job_(job) {}

  Result<void> look_at(const Address& address) {
    auto link = TRY(open_if_present(address, job_.context));
    const bool exists = link != nullptr;
    if (!exists) link = TRY(open_neighbour(address, job_.context));
    TRY(link->run("BEGIN ISOLATION LEVEL REPEATABLE READ;" + pinned_settings(*link)));
    login_ = TRY(read_roles(*link));
    for (Record& role : TRY(link->query("SELECT rolname FROM pg_roles"))) {
      existing_.insert(std::move(role[0]));
    }
    if (exists) present_ = TRY(read_definitions(*link, job_.context));
    std::string heir = login_.user;
    for (const Entry& entry : present_) {
      if (entry.type == "DATABASE") owns_database_ = !login_.is_anothers(entry);
      if (entry.type == "DATABASE" && owns_database_) heir = entry.owner;
      if (!concerns_database(entry) && !is_about_public_schema(entry)) settled_.insert(entry.owner);
    }
    heir_ = TRY(link->record(kHeir, {heir}));
    // The role pg_database_owner is the login's only in its own database.
    if (!exists) login_.roles.insert("pg_database_owner");
    return link->run("ROLLBACK");
  }

  Result<void> run(rows::Snapshot& snapshot) {
    if (!present_.empty()) keep_the_database();
    for (const Entry& entry : entries_) {
      if (!is_about_public_schema(entry) && !own_ids_.contains(entry.id)) note_owner(entry.owner);
    }
    const auto list = std::ranges::find(snapshot.tables, LargeObjects::kList, &rows::Table::name);
    if (list != snapshot.tables.end()) TRY(hand_over_large_objects(*list));
    for (Entry& entry : std::exchange(entries_, {})) {
      if (hand_over(entry)) entries_.push_back(std::move(entry));
    }
    if (!replaced_.empty()) {
      warnings_.push_back(
          fmt::format("{} takes the place of the role {}, as the login cannot act "
                      "as that here",
                      quote(heir_[0]), some_of(replaced_)));
    }
    return judge_missing_roles();
  }

 private:
  // Who may use this database is not the checkpoint's to say, and a locale cannot be altered.
  void keep_the_database() {
    const auto stays = [&](const Entry& entry) {
      return concerns_database(entry) &&
             (!owns_database_ || entry.type == "DATABASE" || entry.type == "ACL");
    };
    const auto then = std::ranges::find(entries_, "DATABASE", &Entry::type);
    const auto now = std::ranges::find(present_, "DATABASE", &Entry::type);
    if (then != entries_.end() && now != present_.end() && then->create != now->create) {
      warnings_.push_back("the database keeps its own encoding and locale; the checkpoint has: " +
                          std::string(trim(with_database(then->create, "NAME"))));
    }
    std::erase_if(entries_, stays);
    std::uint64_t id = 0;
    for (const Entry& entry : entries_) id = std::max(id, entry.id);
    for (Entry entry : present_) {
      if (!stays(entry)) continue;
      entry.id = ++id;
      entry.needs.clear();
      own_ids_.insert(entry.id);
      entries_.push_back(std::move(entry));
    }
    for (const Entry& entry : present_) {
      if (entry.type == "SCHEMA" && entry.tag == "public") public_owner_ = entry.owner;
    }
  }

  void note_owner(const std::string& role) {
    if (role.empty() || login_.roles.contains(role) || settled_.contains(role)) return;
    replaced_.insert(role);
  }

  const std::string& successor_of(const std::string& role) const {
    return replaced_.contains(role) ? heir_[0] : role;
  }

  // False if nothing is left of it.
  bool hand_over(Entry& entry) {
    if (own_ids_.contains(entry.id)) return true;
    const std::string former = entry.owner;
    const bool stays_anothers =
        is_about_public_schema(entry) && !former.empty() &&
        (login_.is_anothers(entry) || !login_.roles.contains(public_owner_));
    entry.owner = stays_anothers ? public_owner_ : successor_of(former);
    if (!entry.type.ends_with("ACL") && entry.type != "POLICY" && entry.type != "USER MAPPING" &&
        entry.type != "DATABASE PROPERTIES") {
      return true;
    }
    std::string statements;
    for (const std::vector<sql::Token>& tokens : ddl::statements_in(entry.create)) {
      statements += handed_over(tokens, entry, former);
    }
    entry.create = std::move(statements);
    return !entry.create.empty();
  }

  // Empty if the statement has no place here.
  std::string handed_over(ddl::Tokens tokens, const Entry& entry, const std::string& former_owner) {
    const std::string_view text = ddl::text_of(tokens, 0, tokens.size());
    ddl::Edits edits(text);
    for (const std::size_t at : roles_named_in(tokens, entry)) {
      const std::string role = tokens[at].spelled();
      const bool is_owner = entry.type == "ACL" && role == former_owner;
      const bool is_heir = is_owner ? entry.owner != role : replaced_.contains(role);
      if (entry.type == "ACL" && tokens[0].is("GRANT") && !is_owner &&
          successor_of(role) == entry.owner) {
        return {};  // An owner needs no grant, and no dump would show it.
      }
      if (is_heir && entry.type != "USER MAPPING") {
        const bool is_usual = !is_owner || entry.owner == heir_[0];
        edits.replace(tokens[at].text, is_usual ? heir_[1] : kDialect.quote(entry.owner));
      } else if (!existing_.contains(role)) {
        missing_.insert(role);
        is_policy_at_stake_ = is_policy_at_stake_ || entry.type == "POLICY";
        return {};
      }
    }
    return edits.apply() + ";\n";
  }

  // "{owner=rw/owner,reader=r/owner}"
  std::string handed_over_rights(std::string_view list, const std::string& owner) const {
    const std::string own = fmt::format("{0}=rw/{0}", heir_[2]);
    if (contains(own, '"')) {
      return "{\"" + replace_all(replace_all(own, "\\", "\\\\"), "\"", "\\\"") + "\"}";
    }
    std::string items = own;
    for (const std::string_view item : split(list.substr(1, list.size() - 2), ',')) {
      const std::string grantee(item.substr(0, item.find('=')));
      if (contains(item, '"') || grantee == owner || successor_of(grantee) == heir_[0]) continue;
      items += fmt::format(",{}/{}", item.substr(0, item.find('/')), heir_[2]);
    }
    return "{" + items + "}";
  }

  Result<void> hand_over_large_objects(rows::Table& list) {
    rows::PieceWriter writer({}, job_);
    const auto add = [&](std::string_view line) {
      const std::vector<std::string_view> fields = split(line, '\t');
      const std::string owner = rows::decode_field(fields.at(2)).value_or("");
      note_owner(owner);
      if (!replaced_.contains(owner)) return writer.add(line);
      std::string changed = fmt::format("{}\t{}\t", fields[0], fields[1]);
      rows::append_field(changed, heir_[0]);
      rows::append_field(
          changed += '\t',
          handed_over_rights(rows::decode_field(fields.at(3)).value_or("{}"), owner));
      return writer.add(changed.append("\t").append(fields.at(4)));
    };
    for (const rows::Piece& piece : list.pieces) {
      TRY(rows::read_piece(piece, add, job_));
      TRY(writer.cut());
    }
    list.pieces = TRY(writer.finish());
    return {};
  }

  Result<void> judge_missing_roles() {
    if (missing_.empty()) return {};
    if (job_.scope.skip_unrestorable && !is_policy_at_stake_) {
      warnings_.push_back("the privileges and settings of the missing role " + some_of(missing_) +
                          " are left out");
      return {};
    }
    std::string creations;
    for (const std::string& role : missing_)
      creations += " CREATE ROLE " + kDialect.quote(role) + ";";
    const Advice advice = "have an administrator run:" + creations;
    return fail(ErrorCode::kNotFound, "this server lacks the role " + some_of(missing_),
                "the checkpoint's privileges, policies or settings name it",
                is_policy_at_stake_ ? advice : advice + restore_the_rest());
  }

  Entries& entries_;
  std::vector<std::string>& warnings_;
  const Job& job_;
  Entries present_;  // Empty if the database does not exist.
  PlanOptions login_;
  bool owns_database_ = true;
  std::string public_owner_ = "pg_database_owner";
  std::set<std::uint64_t> own_ids_;  // Of the entries that are taken from the present.
  Record heir_;
  RoleNames existing_;
  RoleNames settled_;  // They own something in the database.
  RoleNames replaced_;
  RoleNames missing_;
  bool is_policy_at_stake_ = false;
};

}  // namespace

Result<void> hand_over(const Address& address, Entries& entries, rows::Snapshot& snapshot,
                       std::vector<std::string>& warnings, const Job& job) {
  Handover handover(entries, warnings, job);
  TRY(handover.look_at(address));
  return handover.run(snapshot);
}

}  // namespace agents::engines::postgres
