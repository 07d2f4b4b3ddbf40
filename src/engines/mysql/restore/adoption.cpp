#include "engines/mysql/restore/adoption.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/errors.hpp"
#include "base/percent.hpp"
#include "base/text.hpp"
#include "engines/adopted_rows.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/sandbox/repointing.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/privileges.hpp"
#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {
namespace {

// Of "mysql://HOST/NAME?socket=PATH".
std::string database_at(std::string_view location) {
  location = location.substr(0, location.find('?'));
  return percent_decoded(location.substr(location.find('/', location.find("//") + 2) + 1));
}

// Whether it makes an object of its type, in its own database, from SQL alone.
bool makes_only_itself(const Definition& object, const std::string& database) {
  const Tokens tokens = tokens_of(object);
  if (object.type == ObjectType::kHistogram) {
    return sql::is_at(tokens, 0, "ANALYZE") && sql::is_at(tokens, 3, "UPDATE");
  }
  const std::string_view keyword = split(keyword_of(object.type), ' ').back();
  auto name =
      std::ranges::find_if(tokens, [&](const sql::Token& each) { return each.is(keyword); });
  if (!sql::is_at(tokens, 0, "CREATE") || tokens.end() - name < 3) return false;
  name += name[1].is("IF") && tokens.end() - name > 5 ? 4 : 1;
  if (name[1].is(".") && name_in(*name) != database) return false;
  // A function in a library of the server's has no parameters.
  return object.type != ObjectType::kFunction || name[1].is_one_of("( . RETURN");
}

bool names_a_folder(const Definition& table) {
  const Tokens tokens = tokens_of(table);
  return std::ranges::adjacent_find(tokens, [](const sql::Token& a, const sql::Token& b) {
           return a.is_one_of("DATA INDEX") && b.is("DIRECTORY");
         }) != tokens.end();
}

Result<void> check_definition(const Definition& object, const Adoption& adoption) {
  const auto is_plain = [](std::string_view text) {
    return std::ranges::all_of(text,
                               [](char c) { return is_alphanumeric(c) || contains("_,+-:/", c); });
  };
  const Environment& made = object.environment;
  const std::array settings = {made.sql_mode,  made.time_zone,          made.character_set,
                               made.collation, made.database_collation, object.counter};
  if (!std::ranges::all_of(settings, is_plain) || made.sql_mode != to_upper(made.sql_mode) ||
      (!object.text.empty() && !makes_only_itself(object, database_at(adoption.location)))) {
    return not_genuine("the definition of the " + object.label() + " is none that a server shows");
  }
  if (!adoption.destination || !object.is_table() || !names_a_folder(object)) return {};
  return fail(ErrorCode::kPermissionDenied,
              "the " + object.label() + " keeps its files in a folder of its own choice", {},
              on_command_line("export the checkpoint, and edit the script"));
}

// The definers that can stay: the login, those of the database's present objects, and the accounts
// in whose name the login may make things.
Result<std::set<std::string>> usable_definers(Link& link) {
  std::set<std::string> definers;
  if (link.has_database()) {
    for (const Definition& object : TRY(read_definitions(link))) {
      if (object.engine.empty()) definers.insert(definer_of(object.text));
    }
  }
  const Privileges privileges = TRY(Privileges::load(link, link.address().database));
  const auto has = [&](const char* privilege) { return privileges.on_server(privilege); };
  if (std::ranges::none_of(std::array{"SUPER", "SET USER", "SET_ANY_DEFINER", "SET_USER_ID"},
                           has)) {
    return definers;
  }
  const auto accounts = link.records("SELECT CONCAT(user, '@', host) FROM mysql.user");
  if (!accounts) return definers;
  for (const Record& account : *accounts) definers.insert(account.at(0));
  return definers;
}

// The account is quoted as the server has quoted the old one.
void set_definer(Definition& object, const std::string& account) {
  const Tokens tokens = tokens_of(object);
  const auto word = std::ranges::find_if(tokens, [](const auto& t) { return t.is("DEFINER"); });
  const auto at = static_cast<std::size_t>(word - tokens.begin()) + 2;
  const sql::Token& last = tokens.at(sql::is_at(tokens, at + 1, "@") ? at + 2 : at);
  const sql::Dialect quoting{.identifier_quote = last.text.starts_with('"') ? '"' : '`'};
  const std::size_t mark = account.rfind('@');
  object.text = with_part_replaced(
      object.text, sql::text_between(tokens.at(at), last),
      quoting.quote(account.substr(0, mark)) + "@" + quoting.quote(account.substr(mark + 1)));
}

Result<void> hand_over_programs(const Address& address, Inventory& inventory, Adoption& adoption) {
  const auto link = TRY(open_pinned(address));
  const std::string login = TRY(link->records("SELECT CURRENT_USER()")).at(0).at(0);
  const std::set<std::string> usable = TRY(usable_definers(*link));
  std::set<std::string> replaced;
  for (Definition& object : inventory.objects) {
    if (adoption.is_pulled && status_of(object) == "ENABLE") {
      adoption.warnings.push_back("the server will run the " + object.label() + " by itself");
    }
    const std::string definer = object.engine.empty() ? definer_of(object.text) : "";
    if (definer.empty() || definer == login || usable.contains(definer)) continue;
    set_definer(object, login);
    replaced.insert(quote(definer));
  }
  if (replaced.empty()) return {};
  adoption.warnings.push_back(
      fmt::format("{} takes the place of the definer {}, as the login cannot act as that here",
                  quote(login), join({replaced.begin(), replaced.end()}, ", ")));
  return {};
}

// Each piece of a script is a comment, one statement, or one program between delimiters.
Result<void> check_client_input(std::string_view piece, const sql::Dialect& dialect) {
  const std::string closed = std::string(piece) + "\n;";
  std::vector<sql::Token> tokens;
  sql::Lexer lexer(closed, dialect);
  while (const auto token = lexer.next()) tokens.push_back(*token);
  const auto is_command = [](const sql::Token& token) { return token.text.starts_with('\\'); };
  const auto ends = std::ranges::count_if(tokens, [](const auto& token) { return token.is(";"); });
  const bool has_several = piece.starts_with("DELIMITER ;;") || piece.starts_with("SET @statement");
  if (tokens.empty() || tokens.back().text.data() != &closed.back() ||
      std::ranges::any_of(tokens, is_command) || (ends > 2 && !has_several)) {
    return client_would_run(piece);
  }
  return {};
}

}  // namespace

Result<Manifest> adopt(const Manifest& state, Adoption& adoption, const Job& job) {
  const State found = TRY(load_state(state, job.store));
  State adopted{.inventory = {.exists = found.inventory.exists,
                              .options = found.inventory.options,
                              .objects = found.inventory.objects,
                              .unseen = found.inventory.unseen}};
  adopted.tables = TRY(adopt_tables(found.tables, adoption, job));
  for (std::size_t i = 0; i < found.tables.size(); ++i) {
    if (found.tables[i].note == ZoneProbe::kUnknown) adopted.tables[i].note = ZoneProbe::kUnknown;
  }
  for (const Definition& object : adopted.inventory.objects) {
    if (adoption.is_pulled) TRY(check_definition(object, adoption));
  }
  if (adoption.destination) {
    const Address address = TRY(Address::of(*adoption.destination));
    const std::string from = database_at(adoption.location);
    const std::string& to = address.clone_of.empty() ? address.database : address.clone_of;
    if (from != to) adopted = as_moved(std::move(adopted), from, to);
    for (const Definition& object : adopted.inventory.objects) {
      if (!adoption.fits || from == to || !executes_name(object, from)) continue;
      adoption.warnings.push_back(fmt::format("the {} builds SQL from a string that names {}",
                                              object.label(), quote(from)));
    }
    if (adoption.fits) TRY(hand_over_programs(address, adopted.inventory, adoption));
  }
  Manifest manifest = TRY(save_state(adopted, job.store));
  manifest.format = state.format;
  manifest.not_covered = state.not_covered;
  return manifest;
}

Result<void> write_guarded_script(const ScriptSource& write, const ByteSink& sink) {
  constexpr std::string_view kModeSetting = "SET sql_mode = '";
  sql::Dialect dialect = kDialect;
  return write([&](std::string_view piece) -> Result<void> {
    TRY(check_client_input(piece, dialect));
    // The client follows the server in what a backslash means.
    if (piece.starts_with(kModeSetting)) {
      dialect = dialect_under(split(piece.substr(kModeSetting.size()), '\'').front());
    } else if (piece.starts_with("SET NAMES")) {
      dialect = kDialect;
    }
    return sink(piece);
  });
}

}  // namespace agents::engines::mysql
