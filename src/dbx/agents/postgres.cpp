#include "dbx/agent.hpp"
#include "engines/postgres/sql/dbx_connection.hpp"

int main(int argc, char** argv) {
  return agents::dbx::run({.name = "postgres",
                           .connect = agents::engines::postgres::connect_for_dbx,
                           .version = DBX_AGENT_VERSION,
                           .connects_per_database = true},
                          argc, argv);
}
