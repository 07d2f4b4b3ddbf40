#include "engines/postgres/schema/pg_dump.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/os/subprocess.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/dump_relay.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kVersionsAhead = 12;

// It prints "pg_dump (PostgreSQL) 15.4". 0 if it cannot be run.
int version_of(const std::string& program, const Context& context) {
  const auto printed = run_program({.arguments = {program, "--version"}}, context);
  const std::string_view out = printed ? std::string_view(printed->out) : "";
  const auto* digits = std::ranges::find_if(out, is_digit);
  const std::string_view major(digits, std::find_if_not(digits, out.end(), is_digit));
  return static_cast<int>(parse_integer(major).value_or(0));
}

// Where the packages of Debian and of the PostgreSQL project put that version.
std::string packaged(int version) {
  for (std::string path : {fmt::format("/usr/lib/postgresql/{}/bin/pg_dump", version),
                           fmt::format("/usr/pgsql-{}/bin/pg_dump", version)}) {
    if (::access(path.c_str(), X_OK) == 0) return path;
  }
  return {};
}

// The server's own version is best: respell() knows only the newer ones of today.
Result<std::string> find_pg_dump(int server, const Context& context) {
  const std::string chosen = environment_variable("AGENTS_PG_DUMP").value_or("");
  if (chosen.empty() && !packaged(server).empty()) return packaged(server);
  std::string program = chosen.empty() ? "pg_dump" : chosen;
  const int version = version_of(program, context);
  TRY(context.check());
  if (version >= server) return program;
  for (int newer = server + 1; chosen.empty() && newer <= server + kVersionsAhead; ++newer) {
    if (!packaged(newer).empty()) return packaged(newer);
  }
  return fail(
      ErrorCode::kIo, fmt::format("this server needs pg_dump {} or newer", server),
      version == 0 ? quote(program) + " cannot be run"
                   : fmt::format("'{}' has the version {}", program, version),
      fmt::format("install postgresql-client-{}, or name a pg_dump in $AGENTS_PG_DUMP", server));
}

// libpq's variables are meant for the server, and would keep pg_dump from the relay.
Program call_of(const std::string& pg_dump, const DumpRelay& relay) {
  Program call{.arguments = {"/usr/bin/env"}};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string name(split(*variable, '=').front());
    if (name.starts_with("PG")) call.arguments.insert(call.arguments.end(), {"-u", name});
  }
  call.arguments.insert(call.arguments.end(),
                        {pg_dump, "--schema-only", "--format=custom", "--no-subscriptions",
                         "--dbname=" + relay.conninfo()});
  return call;
}

}  // namespace

Result<void> check_pg_dump(const Link& link, const Context& context) {
  TRY(find_pg_dump(link.major_version(), context));
  return {};
}

Result<std::string> dump_schema(Link& link, const Context& context) {
  const std::string pg_dump = TRY(find_pg_dump(link.major_version(), context));
  DumpRelay relay = TRY(DumpRelay::listen());
  auto running =
      std::async(std::launch::async, run_program, call_of(pg_dump, relay), std::cref(context));
  auto served = std::move(relay).serve(
      link, [&] { return running.wait_for(std::chrono::seconds(0)) != std::future_status::ready; });
  ProgramResult result = TRY(running.get());
  TRY(retitled(std::move(served), "cannot read the definitions"));
  if (result.status == 0) return std::move(result.out);
  return fail(ErrorCode::kEngine, "pg_dump failed",
              std::string(trim(split(trim(result.err), '\n').front())), "try again");
}

}  // namespace agents::engines::postgres
