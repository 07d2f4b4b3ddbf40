#include "engines/mysql/sql/hazards.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::string_view kDatabases = "SELECT schema_name FROM information_schema.schemata";

constexpr std::string_view kWithoutTransactions =
    "SELECT table_name, engine FROM information_schema.tables WHERE table_schema = DATABASE()"
    " AND (engine NOT IN ('InnoDB', 'RocksDB') OR table_type = 'SEQUENCE')";

// A trigger goes by its table's name.
constexpr std::string_view kBodies =
    "SELECT 'view', table_name, view_definition, '' FROM information_schema.views"
    " WHERE table_schema = DATABASE()"
    " UNION ALL SELECT 'trigger', event_object_table, action_statement, sql_mode"
    " FROM information_schema.triggers WHERE event_object_schema = DATABASE()"
    " UNION ALL SELECT 'routine', routine_name, routine_definition, sql_mode"
    " FROM information_schema.routines WHERE routine_schema = DATABASE()";

// Whatever the user has set sql_select_limit to.
Result<std::vector<Record>> all_records(Link& link, std::string_view query) {
  return link.records(std::string(query) + " LIMIT 1000000000");
}

std::string first_named(std::span<const sql::Token> tokens, const std::set<std::string>& names) {
  if (names.empty()) return {};
  const auto found = std::ranges::find_if(tokens, [&](const sql::Token& token) {
    return is_name(token) && names.contains(to_lower(name_in(token)));
  });
  return found == tokens.end() ? "" : name_in(*found);
}

// The database that USE, or CREATE, ALTER or DROP DATABASE names.
std::string database_operand(std::span<const sql::Token> statement) {
  auto word = statement.begin();
  const auto skip = [&](std::string_view words) {
    const auto start = word;
    word =
        std::find_if_not(word, statement.end(), [&](const auto& t) { return t.is_one_of(words); });
    return word != start;
  };
  if (!skip("USE") && !(skip("CREATE ALTER DROP OR REPLACE") && skip("DATABASE SCHEMA"))) return {};
  skip("IF NOT EXISTS");
  const bool named = word != statement.end() &&
                     !word->is_one_of("DEFAULT CHARACTER CHARSET COLLATE COMMENT INDEX KEY");
  return named ? name_in(*word) : "";
}

}  // namespace

struct Hazards::Body {
  std::string_view type;
  std::string name;
  Tokens tokens;  // None if the login may not read them.

  std::set<std::string>& set_in(Carriers& carriers) const {
    return type == "routine" ? carriers.when_named : carriers.when_written;
  }
};

Result<Hazards> Hazards::load(Link& link) {
  Hazards hazards;
  hazards.database_ = link.address().database;
  if (const std::string& original = link.address().clone_of; !original.empty()) {
    hazards.other_databases_.insert(to_lower(original));
  }
  for (const Record& database : TRY(all_records(link, kDatabases))) {
    if (database[0] == link.address().database || database[0] == "information_schema") continue;
    hazards.other_databases_.insert(to_lower(database[0]));
  }
  for (const Record& table : TRY(all_records(link, kWithoutTransactions))) {
    hazards.lasting_.when_written.insert(to_lower(table[0]));
    if (sql::Token{.text = table[1]}.is_one_of("CONNECT FEDERATED SPIDER")) {
      hazards.leaving_.when_written.insert(to_lower(table[0]));
    }
  }
  const bool any_lasting = !hazards.lasting_.when_written.empty();
  const std::vector<Record> texts = TRY(all_records(link, kBodies));
  std::vector<Body> bodies;
  for (const Record& text : texts) {
    const Body& body = bodies.emplace_back(
        Body{text[0], to_lower(text[1]), sql::tokenize(text[2], dialect_under(text[3]))});
    if (body.tokens.empty() && any_lasting) body.set_in(hazards.lasting_).insert(body.name);
    if (!hazards.escape_in(body.tokens).empty() || runs_dynamic_sql(body.tokens) ||
        has_word(body.tokens, "GLOBAL SETVAL")) {
      // Even reading a view leads where it does.
      (body.type == "view" ? hazards.leaving_.when_named : body.set_in(hazards.leaving_))
          .insert(body.name);
    }
  }
  hazards.lasting_.spread(bodies);
  hazards.leaving_.spread(bodies);
  return hazards;
}

std::string Hazards::escape_in(std::span<const sql::Token> statement) const {
  if (writes_server_file(statement) || reads_server_file(statement)) {
    return "it uses the server's files";
  }
  std::vector<std::span<const sql::Token>> parts = inner_statements(statement);
  if (std::ranges::any_of(parts, runs_dynamic_sql)) return "it holds SQL that is built as it runs";
  parts.push_back(statement);
  for (const auto part : parts) {
    if (changes_server(part)) return "it changes the server";
    if (links_outside(part)) return "it links to other files or servers";
    if (const std::string name = other_database(part); !name.empty()) {
      return "it names the database " + quote(name);
    }
  }
  return {};
}

std::string Hazards::other_database(std::span<const sql::Token> statement) const {
  if (const std::string name = database_operand(statement); !name.empty()) {
    return name == database_ ? "" : name;
  }
  for (std::size_t i = 1; i < statement.size(); ++i) {
    const bool qualifies = statement[i].is(".");
    if (qualifies && i > 2 && statement[i - 2].is(".") && is_name(statement[i - 3])) continue;
    if (!qualifies &&
        !(statement[0].is("SHOW") && statement[i - 1].is_one_of("DATABASE FROM IN SCHEMA")))
      continue;
    std::string name = first_named(statement.subspan(qualifies ? i - 1 : i, 1), other_databases_);
    if (!name.empty()) return name;
  }
  return {};
}

std::string Hazards::lasting_write(std::span<const sql::Token> statement) const {
  return lasting_.found_in(statement);
}

std::string Hazards::way_out(std::span<const sql::Token> statement) const {
  return leaving_.found_in(statement);
}

std::string Hazards::Carriers::found_in(std::span<const sql::Token> statement) const {
  std::string name = first_named(statement, when_named);
  if (!name.empty() || kind_of(statement) != StatementKind::kChangesRows) return name;
  return first_named(target_part(statement), when_written);
}

void Hazards::Carriers::spread(const std::vector<Body>& bodies) {
  for (bool grew = true; grew;) {
    grew = false;
    for (const Body& body : bodies) {
      const bool is_view = body.type == "view";
      const bool calls = !first_named(body.tokens, when_named).empty();
      const bool writes = !first_named(body.tokens, when_written).empty() &&
                          (is_view || has_word(body.tokens, "INSERT REPLACE UPDATE DELETE"));
      if (!calls && !writes) continue;
      grew |= (is_view && calls ? when_named : body.set_in(*this)).insert(body.name).second;
    }
  }
}

}  // namespace agents::engines::mysql
