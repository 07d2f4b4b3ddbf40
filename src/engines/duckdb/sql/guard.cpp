#include "engines/duckdb/sql/guard.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/duckdb/checkpoint/file_format.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::duckdb {
namespace {

using enum c::StatementType;

// The table functions by which a SELECT writes files, or runs SQL that its plan does not show.
constexpr std::array kActingFunctions = {"CHECKPOINT", "ENABLE_LOGGING", "ENABLE_PROFILING",
                                         "FORCE_CHECKPOINT", "JSON_EXECUTE_SERIALIZED_SQL"};

Failure refuse_write() {
  return fail(ErrorCode::kReadOnly, "a query can only read", {}, write_instead());
}

c::StatementType type_of(const Link::Prepared& statement) {
  return c::api().prepared_statement_type(statement.get());
}

bool starts_with(std::string_view statement, std::string_view word) {
  return sql::first_tokens(statement, 1, kDialect).front().is(word);
}

// A PIVOT first makes a temporary type of the values that it turns into columns.
Result<void> admit_step_of_query(c::StatementType type) {
  if (type == kCreate) return {};
  return refuse_write();
}

// A step that reaches outside must be what the words say it is, or they were not judged.
Result<void> admit_step_of_write(std::string_view statement, c::StatementType type) {
  const auto says = std::bind_front(starts_with, statement);
  bool judged = true;
  switch (type) {
    case kAttach: judged = says("ATTACH"); break;
    case kCopy: judged = says("COPY") || says("IMPORT"); break;
    case kExplain: judged = says("EXPLAIN"); break;
    case kExport: judged = says("EXPORT"); break;
    case kLoad: judged = says("LOAD"); break;
    case kPrepare: judged = says("PREPARE"); break;
    case kUpdateExtensions: judged = false; break;
    default: break;
  }
  if (judged) return {};
  return fail(ErrorCode::kPermissionDenied, "this holds another statement that reaches outside", {},
              "write that statement into the script by itself");
}

// Without the scheme by which DuckDB picks a file system or a kind of database.
std::string_view local_path(std::string_view typed) {
  for (const std::string_view scheme : {"duckdb:", "sqlite:", "file://localhost", "file:"}) {
    if (to_lower(typed).starts_with(scheme)) return typed.substr(scheme.size());
  }
  return typed;
}

// A partitioned COPY can empty the folder that it writes to.
bool touches(const fs::path& target, Target::Kind kind, const fs::path& guarded) {
  return is_within(target, guarded) ||
         (kind == Target::Kind::kCopy && is_within(guarded, target)) ||
         std::ranges::any_of(kLogs, [&](std::string_view ending) {
           return target.native() == guarded.native() + std::string(ending);
         });
}

}  // namespace

Guard::Guard(const Instance& instance, fs::path database, const HandlerConfig& config)
    : instance_(instance),
      database_(std::move(database)),
      confined_(config.confined),
      guarded_(config.guarded) {}

Result<Link::Prepared> Guard::prepare_query(const std::string& statement) const {
  Link& link = instance_.link();
  const std::string query(starts_with(statement, "EXPLAIN") ? subject_of(statement) : statement);
  // The words come first, because merely binding an EXPORT creates its folder.
  if (!looks_like_a_query(query)) {
    TRY(link.check_syntax(statement));
    return refuse_write();
  }
  Link::Prepared prepared = TRY(link.prepare(query, admit_step_of_query));
  if (type_of(prepared) != kSelect && type_of(prepared) != kCall) return refuse_write();
  if (!starts_with(query, "PRAGMA")) TRY(check_plan(query));
  if (query == statement) return prepared;
  return link.prepare(statement, admit_step_of_query);
}

// The plan shows what views and macros hide.
Result<void> Guard::check_plan(const std::string& query) const {
  auto plans = instance_.all("EXPLAIN (FORMAT json) " + query);
  if (!plans && plans.error().code == ErrorCode::kReadOnly) return refuse_write();
  for (const Row& row : TRY(std::move(plans))) {
    const std::string plan = text_in(row.back());
    const auto is_in_plan = [&](const char* function) {
      return contains(plan, fmt::format(R"("name": "{}")", function));
    };
    if (std::ranges::any_of(kActingFunctions, is_in_plan)) return refuse_write();
  }
  return {};
}

// Scripts often open with `INSTALL json`, which DuckDB itself passes over.
bool Guard::installs_what_is_there(std::string_view statement) const {
  const std::vector<sql::Token> head = sql::first_tokens(statement, 2, kDialect);
  return head[0].is("INSTALL") &&
         instance_
                 .value(
                     "SELECT installed FROM system.main.duckdb_extensions() WHERE extension_name "
                     "= " +
                     literal(to_lower(head[1].spelled())))
                 .map(integer_in) == 1;
}

Result<Link::Prepared> Guard::prepare_write(const std::string& statement) {
  const std::string_view subject = subject_of(statement);
  if (installs_what_is_there(statement)) return instance_.link().prepare("");
  if (fetches_extensions(subject)) {
    return fail(ErrorCode::kUnsupported, "extensions are never downloaded", {},
                "install it with DuckDB's own client; then a script can LOAD it");
  }
  if (const auto target = target_of(subject)) TRY(admit(*target));
  const auto admit_step = std::bind_front(admit_step_of_write, std::string_view(statement));
  Link::Prepared prepared = TRY(instance_.link().prepare(statement, admit_step));
  TRY(admit_step(type_of(prepared)));
  return prepared;
}

Result<void> Guard::admit(const Target& target) {
  const bool only_reads = target.kind == Target::Kind::kAttachReadOnly;
  const bool attaches = only_reads || target.kind == Target::Kind::kAttach;
  if (attaches && target.path && (target.path->empty() || target.path->starts_with(":memory:"))) {
    return {};
  }
  if (confined_) {
    return fail(ErrorCode::kPermissionDenied, "SQL cannot reach beyond the database here", {},
                "leave out ATTACH, COPY … TO and EXPORT DATABASE");
  }
  if (!target.path) {
    return fail(ErrorCode::kInvalidArgument, "cannot tell which file this writes", {},
                "give the path as one string in single quotes");
  }
  const fs::path path = TRY(resolve_links(TRY(absolute_path(local_path(*target.path)))));
  if (touches(path, target.kind, database_)) {
    return fail(ErrorCode::kPermissionDenied, "that is the database's own file", {},
                "choose another path");
  }
  for (const GuardedPath& guard : guarded_) {
    if ((only_reads && guard.readable) || !touches(path, target.kind, guard.path)) continue;
    return fail(guard.readable ? ErrorCode::kReadOnly : ErrorCode::kPermissionDenied,
                "that would touch " + guard.owner, {},
                attaches && guard.readable ? "attach it with (READ_ONLY)" : "choose another path");
  }
  if (!only_reads) {
    side_effects_.push_back(fmt::format("the script {} {}, which no checkpoint of this covers",
                                        attaches ? "opened" : "wrote", quote(*target.path)));
  }
  return {};
}

}  // namespace agents::engines::duckdb
