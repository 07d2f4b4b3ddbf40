#include "dbx/agent.hpp"
#include "engines/duckdb/sql/dbx_connection.hpp"

int main(int argc, char** argv) {
  return agents::dbx::run({.name = "duckdb",
                           .connect = agents::engines::duckdb::connect_for_dbx,
                           .version = DBX_AGENT_VERSION,
                           .serves_duckdb_slot = true},
                          argc, argv);
}
