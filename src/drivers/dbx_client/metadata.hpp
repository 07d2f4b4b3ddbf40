#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "drivers/dbx_client/agent.hpp"
#include "sql/metadata.hpp"

namespace agents::drivers::dbx_client {

// The catalog as an agent reports it.
class AgentMetadata final : public sql::Metadata {
 public:
  // The agent and the dialect must outlive it. `current` is the scope that the resource names.
  AgentMetadata(Agent& agent, const sql::Dialect& dialect, sql::Scope current)
      : Metadata(dialect), agent_(agent), dialect_(dialect), current_(std::move(current)) {}

  Result<sql::Scope> resolve(const sql::Scope& scope) override;
  Result<std::vector<sql::meta::Database>> databases() override;
  Result<std::vector<sql::meta::Schema>> schemas(const sql::Scope& scope) override;
  Result<std::vector<sql::meta::Object>> tables(const sql::Scope& scope) override;
  Result<std::vector<ColumnInfo>> columns(const sql::Scope& scope, std::string_view table) override;
  Result<std::vector<IndexInfo>> indexes(const sql::Scope& scope, std::string_view table) override;
  Result<std::vector<ForeignKeyInfo>> foreign_keys(const sql::Scope& scope,
                                                   std::string_view table) override;
  Result<std::vector<TriggerInfo>> triggers(const sql::Scope& scope,
                                            std::string_view table) override;
  // The agent's own if it has any. Indexes and triggers that it leaves out are named in comments.
  Result<std::string> table_ddl(const sql::Scope& scope, std::string_view table) override;
  Result<std::string> source(const sql::Scope& scope, const sql::meta::Object& object,
                             std::string_view table) override;

 private:
  // Each entry has the `required` members as text.
  Result<std::vector<rpc::Json>> list(std::string_view method, const sql::Scope& scope,
                                      std::string_view table,
                                      std::initializer_list<std::string_view> required);
  Result<std::string> notes_on(const sql::Scope& scope, std::string_view table,
                               std::string_view ddl);

  Agent& agent_;
  const sql::Dialect& dialect_;
  sql::Scope current_;
};

}  // namespace agents::drivers::dbx_client
