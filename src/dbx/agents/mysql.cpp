#include "dbx/agent.hpp"
#include "engines/mysql/sql/dbx_connection.hpp"

int main(int argc, char** argv) {
  return agents::dbx::run({.name = "mysql",
                           .connect = agents::engines::mysql::connect_for_dbx,
                           .version = DBX_AGENT_VERSION},
                          argc, argv);
}
