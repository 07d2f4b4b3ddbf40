#include "agents/database_handler.hpp"
#include "drivers/dbx_client/driver.hpp"
#include "drivers/odbc/driver.hpp"
#include "engines/engine.hpp"
#include "handlers/database/foreign_handler.hpp"
#include "handlers/descriptor.hpp"
#include "types/declaration.hpp"

namespace agents::handlers {

Descriptors database_descriptors() {
  using namespace types;
  const auto through = [](const sql::Driver& driver) {
    return [&driver](HandlerConfig config) {
      return std::make_unique<ForeignDatabaseHandler>(driver, std::move(config));
    };
  };
  const FieldMap server = server_fields({});
  const FieldDefinition schema = text_field("The schema to work in, if not the login's own");
  const FieldMap odbc = {
      {"connection_string",
       required(secret_field("The ODBC connection string", FieldType::kConnectionString))},
      {"schema", schema},
      {"connect_timeout", server.at("connect_timeout")},
      {"statement_timeout", server.at("statement_timeout")}};
  const FieldMap dbx =
      server_fields({}, {{"agent", required(text_field("The command that starts the agent"))},
                         {"working_dir", path_field("The folder in which the agent runs")},
                         {"url_params", secret_field("The driver's options, as a=1&b=2")},
                         {"schema", schema}});
  Descriptors all = {{declare_family("database", "resource", SandboxStrategy::kTransactionRollback,
                                     "Any SQL database")},
                     {declare_database("odbc", "A database reached through an ODBC driver", odbc),
                      through(drivers::odbc::driver())},
                     {declare_database("dbx", "A database reached through a DBX agent", dbx),
                      through(drivers::dbx_client::driver())}};
  for (const engines::Engine* engine : engines::all()) {
    const auto factory = [engine](HandlerConfig config) {
      return std::make_unique<DatabaseResourceHandler>(*engine, std::move(config));
    };
    all.push_back({engine->type(), factory});
  }
  return all;
}

}  // namespace agents::handlers
