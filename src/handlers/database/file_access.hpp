#pragma once

#include <string>
#include <string_view>

#include "engines/engine.hpp"

// DuckDB's list of the files that it may open is fixed when it connects, and it would as soon write
// them as read them. So a confined connection gets only the data files that its SQL names.
namespace agents::handlers {

// Users' SQL, and the configuration of the connection that is to run it.
struct AdmittedSql {
  HandlerConfig config;  // Its `readable` has single files and globs.
  std::string text;      // A relative path that does not start here has been made absolute.
};

[[nodiscard]] bool reads_data_files(const engines::Engine& engine, const HandlerConfig& config);

// Only if reads_data_files(). It looks at the database's views and macros too.
Result<AdmittedSql> admit_data_files(const engines::Engine& engine, const HandlerConfig& config,
                                     std::string_view sql, const Context& context);

// Calls `run` with the configuration and the SQL to use, whatever the engine.
template <class Run>
std::invoke_result_t<Run, const HandlerConfig&, std::string_view> with_data_files(
    const engines::Engine& engine, const HandlerConfig& config, std::string_view sql,
    const Context& context, Run run) {
  if (!reads_data_files(engine, config)) return run(config, sql);
  const Result<AdmittedSql> admitted = admit_data_files(engine, config, sql, context);
  if (!admitted) return Failure(admitted.error());
  return run(admitted->config, admitted->text);
}

}  // namespace agents::handlers
