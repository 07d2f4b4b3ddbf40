#include "handlers/database/operations.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "sql/executor.hpp"
#include "sql/schema_diff.hpp"

namespace agents::handlers {

Result<Content> read_ddl(sql::Connection& connection) {
  const std::string summary = connection.summary();
  return Content{(summary.empty() ? "" : "-- " + printable(summary) + "\n") +
                 sql::to_ddl(TRY(connection.schema()))};
}

Result<void> check_table_name(std::string_view name) {
  if (!name.empty() && !contains(name, '\0')) return {};
  return fail(ErrorCode::kInvalidArgument, "no table was named", {},
              "give the table to drop" + see(Action::kList));
}

Result<DeleteResult> drop_table(sql::Connection& connection, std::string_view name,
                                const Context& context) {
  TRY(check_table_name(name));
  TRY(context.check());
  const sql::Watchdog watchdog(connection, {}, context);
  if (TRY(connection.drop(name))) return DeleteResult{"dropped " + quote(name), true};
  DeleteResult result{.message = "there is no table " + quote(name)};
  std::string near = did_you_mean(name, TRY(connection.table_names()));
  if (!near.empty()) result.warnings.push_back(std::move(near));
  return result;
}

Result<Manifest> restore_whole(Checkpointable& copy, const Manifest& state, const Job& job) {
  const auto steps = TRY(copy.begin_restore(state, job));
  TRY(steps->capture());
  TRY(steps->check());
  return steps->apply();
}

Failure sandbox_has_ended() {
  return fail(ErrorCode::kInvalidArgument, "the sandbox has ended", {}, "create a new one");
}

Failure no_sandbox_checkpoint(std::string_view id) {
  return fail(ErrorCode::kNotFound, "this sandbox has no checkpoint " + quote(id),
              "a rollback ends the checkpoints that came after its own");
}

}  // namespace agents::handlers
