#include "dbx/agent.hpp"
#include "engines/sqlite/sql/dbx_connection.hpp"

int main(int argc, char** argv) {
  return agents::dbx::run({.name = "sqlite",
                           .connect = agents::engines::sqlite::connect_for_dbx,
                           .version = DBX_AGENT_VERSION},
                          argc, argv);
}
