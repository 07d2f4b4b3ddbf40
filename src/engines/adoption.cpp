#include "engines/adoption.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/duckdb/restore/adoption.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/mysql/restore/adoption.hpp"
#include "engines/postgres/restore/adoption.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/restore/adoption.hpp"
#include "sql/statements.hpp"

namespace agents::engines {
namespace {

// The pieces of SQLite's scripts that are meant for its shell.
constexpr std::array<std::string_view, 4> kOwnShellCommands = {
    "-- For the sqlite3 shell.\n.bail on\n", ".dbconfig enable_trigger off\n",
    ".dbconfig defensive off\n", "COMMIT;\n.dbconfig enable_trigger on\n"};

// These shells obey a line that starts with a dot, and end a statement at a line "go" or "/".
bool is_for_the_shell(const std::vector<sql::Token>& tokens, std::size_t at) {
  const sql::Token& token = tokens[at];
  if (at > 0 && !contains({tokens[at - 1].text.end(), token.text.begin()}, '\n')) return false;
  return token.is(".") || (token.is_one_of("go /") && tokens[at + 1].line > token.line);
}

Result<void> check_shell_input(std::string_view piece, const sql::Dialect& dialect) {
  if (std::ranges::count(kOwnShellCommands, piece) > 0) return {};
  const std::string closed = std::string(piece) + "\n;";
  const std::vector<sql::Token> tokens = sql::tokenize(closed, dialect);
  if (tokens.empty() || tokens.back().text.data() != &closed.back()) return client_would_run(piece);
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (is_for_the_shell(tokens, at)) return client_would_run(piece);
  }
  if (!tokens.front().is("CREATE")) return {};
  // SQLite itself passes over what follows a stored definition.
  const auto statements = sql::split_statements(piece, dialect);
  return statements && statements->size() == 1 ? Result<void>() : client_would_run(piece);
}

}  // namespace

void Adoption::take_over(Permissions& permissions, std::optional<Attributes>& attributes,
                         bool is_folder) const {
  permissions.mode &= std::uint32_t{ALLPERMS};
  if (!owner) return;
  permissions.owner = owner->user;
  permissions.group = owner->group;
  if (!is_folder) permissions.mode &= std::uint32_t{ACCESSPERMS};
  if (!attributes) return;
  // Without the ACL, its mask would become the group's rights.
  if (attributes->contains(std::string(kAccessAcl))) permissions.mode &= ~std::uint32_t{S_IRWXG};
  std::erase_if(*attributes, [](const auto& each) { return !each.first.starts_with("user."); });
}

Result<void> Adoption::check(const store::Blob& blob, const Job& job) const {
  if (purpose != Purpose::kWriting) return {};
  std::atomic<std::uint64_t> size = 0;
  std::atomic<bool> has_gaps = false;
  TRY(parallel_for(blob.chunks.size(), [&](std::size_t i) -> Result<void> {
    const auto bytes = job.store.get(blob.chunks[i]);
    if (!bytes && job.store.is_lost(blob.chunks[i])) {
      has_gaps = true;  // No capture reuses it, and the restore names what it affects.
      return {};
    }
    if (!bytes) return Failure(bytes.error());
    if (i < blob.fingerprints.size() && Fingerprint::of(*bytes) != blob.fingerprints[i]) {
      return not_genuine("a fingerprint is not that of its data");
    }
    size += bytes->size();
    job.context.advance(bytes->size());
    return job.context.check();
  }));
  if (has_gaps || size == blob.size) return {};
  return not_genuine("a size is not that of its data");
}

Failure not_genuine(std::string what) {
  return fail(ErrorCode::kDamaged, "no capture makes such a state", std::move(what),
              "find out who can write to the remote" +
                  on_command_line("remove the checkpoint here with: agents forget ID"));
}

Failure client_would_run(std::string_view text) {
  constexpr std::size_t kShown = 80;
  return not_genuine("the engine's client could take a part of this for a command: " +
                     shorten(printable(text.substr(0, kShown * 4)), kShown));
}

Result<Manifest> adopt_database(const Manifest& state, Adoption& adoption, const Job& job) {
  if (state.format.starts_with("duckdb/")) return duckdb::adopt(state, adoption, job);
  if (state.format.starts_with("mysql/")) return mysql::adopt(state, adoption, job);
  if (state.format.starts_with("postgres/")) return postgres::adopt(state, adoption, job);
  if (state.format.starts_with("sqlite/")) return sqlite::adopt(state, adoption, job);
  return fail(ErrorCode::kUnsupported, "no engine here reads the format " + quote(state.format), {},
              "upgrade agents");
}

Result<void> write_guarded_script(std::string_view format, const ScriptSource& write,
                                  const ByteSink& sink) {
  if (format.starts_with("mysql/")) return mysql::write_guarded_script(write, sink);
  if (format.starts_with("postgres/")) return postgres::write_guarded_script(write, sink);
  // In a tree the database may be either engine's.
  bool is_sqlite = false;
  return write([&](std::string_view piece) -> Result<void> {
    is_sqlite = is_sqlite || piece == kOwnShellCommands.front();
    TRY(check_shell_input(piece, is_sqlite ? sqlite::kDialect : duckdb::kDialect));
    return sink(piece);
  });
}

}  // namespace agents::engines
