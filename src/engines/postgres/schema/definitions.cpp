#include "engines/postgres/schema/definitions.hpp"

#include <fmt/core.h>

#include <array>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sandbox/stand_ins.hpp"
#include "engines/postgres/schema/canonical_ddl.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/index_constants.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/pg_dump.hpp"
#include "engines/postgres/schema/reach.hpp"
#include "engines/postgres/schema/undumped.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/schema_diff.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::array kTexts = {&Entry::type,       &Entry::schema,        &Entry::tag,
                               &Entry::create,     &Entry::drop,          &Entry::owner,
                               &Entry::tablespace, &Entry::access_method, &Entry::version};

// The flags of a stored entry.
constexpr std::uint64_t kAfterRows = 1;
constexpr std::uint64_t kHasOid = 2;

// pg_dump takes that schema for granted, and only says how it differs from a new database's.
Result<void> add_public_schema(Link& link, Entries& entries) {
  std::erase_if(entries, [](const Entry& e) { return e.type == "SCHEMA" && e.tag == "public"; });
  for (const Record& owner : TRY(link.query(
           "SELECT pg_get_userbyid(nspowner), oid FROM pg_namespace WHERE nspname = 'public'"))) {
    entries.insert(entries.begin(),
                   {.type = "SCHEMA",
                    .tag = "public",
                    .create = fmt::format("CREATE SCHEMA public;\n"
                                          "COMMENT ON SCHEMA public IS 'standard public schema';\n"
                                          "GRANT {} ON SCHEMA public TO PUBLIC;\n",
                                          link.major_version() < 15 ? "ALL" : "USAGE"),
                    .drop = "DROP SCHEMA public;\n",
                    .owner = owner[0],
                    .oid = static_cast<std::uint64_t>(parse_integer(owner[1]).value_or(0))});
  }
  return {};
}

// What a dump leaves out: the versions of extensions, and which server a user mapping needs.
Result<void> add_details(Link& link, Entries& entries) {
  const Records versions = TRY(link.query("SELECT extname, extversion FROM pg_extension"));
  for (Entry& entry : entries) {
    for (const Record& extension : versions) {
      if (entry.type == "EXTENSION" && entry.tag == extension[0]) entry.version = extension[1];
    }
    if (entry.type != "USER MAPPING") continue;
    for (const Entry& server : entries) {
      if (server.type == "SERVER" && entry.tag.ends_with(" SERVER " + server.tag)) {
        entry.needs.push_back(server.id);
      }
    }
  }
  return {};
}

// A clone that stays the login's own goes by its original's owner and privileges, which that login
// could not change there.
Result<void> take_ownership_from_original(Link& link, Entries& entries, const Context& context) {
  Address address = link.address();
  address.parameters["dbname"] = std::exchange(address.clone_of, {});
  const auto original = TRY(Link::open(std::move(address), context.stop_token()));
  TRY(original->run("BEGIN ISOLATION LEVEL REPEATABLE READ;" + pinned_settings(*original)));
  const auto is_about_ownership = [](const Entry& entry) {
    return entry.type == "DATABASE" || (entry.type == "ACL" && concerns_database(entry));
  };
  std::erase_if(entries, is_about_ownership);
  for (Entry& entry : TRY(read_definitions(*original, context))) {
    if (!is_about_ownership(entry)) continue;
    entry.id = UINT32_MAX + entries.size();
    entry.needs.clear();
    entries.push_back(std::move(entry));
  }
  return original->run("ROLLBACK");
}

bool may_hold_secrets(const Entry& entry) {
  return entry.type == "USER MAPPING" || entry.type == "SERVER" ||
         entry.type.starts_with("FOREIGN") || entry.type == "DATABASE PROPERTIES";
}

std::string shown_definition(const Entry& entry) {
  std::string text(
      trim(may_hold_secrets(entry) ? sql::mask_secrets(entry.create, kDialect) : entry.create));
  if (!entry.version.empty()) text += "\n-- In the version " + entry.version;
  if (!entry.tablespace.empty()) text += "\n-- In the tablespace " + entry.tablespace;
  if (!entry.access_method.empty() && entry.access_method != "heap") {
    text += "\n-- Using " + entry.access_method;
  }
  if (const std::string owning = set_owner(entry); !owning.empty()) text += "\n" + owning;
  return text;
}

}  // namespace

Result<Entries> read_definitions(Link& link, const Context& context) {
  TRY(link.run("SET LOCAL lc_monetary TO DEFAULT"));  // As for the replay.
  Entries entries = TRY(parse_archive(TRY(dump_schema(link, context))));
  TRY(link.run("SET LOCAL lc_monetary = 'C'"));
  respell(entries, link.major_version());
  postpone_defaults_that_name_indexes(entries);
  std::erase_if(entries, [](const Entry& entry) {
    return entry.type == "ENCODING" || entry.type == "STDSTRINGS" || entry.type == "SEARCHPATH";
  });
  for (Entry& entry : entries) {
    if (!concerns_database(entry)) continue;
    entry.tag = "DATABASE";
    entry.create = with_database(entry.create, "this");
    entry.drop = with_database(entry.drop, "this");
  }
  if (TRY(is_clone_of_anothers(link))) TRY(take_ownership_from_original(link, entries, context));
  TRY(add_public_schema(link, entries));
  TRY(add_details(link, entries));
  TRY(add_undumped(link, entries));
  disguise(entries, TRY(load_stand_ins(link.address())));
  const Reach reach = TRY(Reach::read(link));
  std::erase_if(entries, [&](const Entry& entry) { return !reach.covers(entry); });
  return entries;
}

std::string shown_type(const Entry& entry) {
  if (entry.type == "ACL") return "privileges on";
  if (entry.type == "DEFAULT ACL") return "privileges";
  if (entry.type == "COMMENT") return "comment on";
  if (entry.type == "FK CONSTRAINT") return "foreign key";
  if (entry.type == "SEQUENCE") return "sequence definition";
  return to_lower(entry.type);
}

std::string name_of(const Entry& entry) {
  if (entry.type.starts_with("DATABASE")) return "(this)";
  if (entry.schema.empty()) return entry.tag;
  // Such a tag is a phrase: "COLUMN people.name".
  if (entry.type.ends_with("ACL") || entry.type == "COMMENT") {
    return entry.schema == "public" ? entry.tag : entry.tag + " in " + entry.schema;
  }
  if (entry.type == "TABLE" || entry.type.ends_with("VIEW") || entry.type == "SEQUENCE") {
    return display_name(entry.schema, entry.tag);
  }
  return entry.schema == "public" ? entry.tag : entry.schema + "." + entry.tag;
}

std::string described(const Entry& entry) {
  return shown_type(entry) + " " + quote(name_of(entry));
}

std::vector<rows::Object> to_objects(const Entries& entries) {
  std::vector<rows::Object> objects;
  for (const Entry& entry : entries) {
    Encoder out;
    for (const auto text : kTexts) out.text(entry.*text);
    out.number(entry.id).number(kHasOid | (entry.after_rows ? kAfterRows : 0)).number(entry.oid);
    for (const std::uint64_t id : entry.needs) out.number(id);
    objects.push_back({{shown_type(entry), name_of(entry), shown_definition(entry)},
                       out.take(),
                       may_hold_secrets(entry) ? entry.create : ""});
  }
  return objects;
}

std::vector<ObjectChange> diff_entries(const Entries& one, const Entries& other) {
  const auto shown = [](const Entries& entries) {
    const std::vector<rows::Object> objects = to_objects(entries);
    return std::vector<sql::SchemaObject>(objects.begin(), objects.end());
  };
  return sql::diff_schemas(shown(one), shown(other));
}

Result<Entries> to_entries(const std::vector<rows::Object>& objects) {
  Entries entries;
  for (const rows::Object& object : objects) {
    if (object.note.empty()) continue;
    Entry& entry = entries.emplace_back();
    Decoder in(object.note);
    for (const auto text : kTexts) entry.*text = in.text();
    entry.id = in.number();
    const std::uint64_t flags = in.number();
    entry.after_rows = (flags & kAfterRows) != 0;
    if ((flags & kHasOid) != 0) entry.oid = in.number();
    while (!in.at_end()) entry.needs.push_back(in.number());
    TRY(in.finish("definition"));
  }
  return entries;
}

}  // namespace agents::engines::postgres
