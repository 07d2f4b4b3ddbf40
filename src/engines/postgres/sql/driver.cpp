#include "engines/postgres/sql/driver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/sequences.hpp"
#include "engines/postgres/client/cursor.hpp"
#include "engines/postgres/client/keeper.hpp"
#include "engines/postgres/sandbox/statistics.hpp"
#include "engines/postgres/schema/lineage.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/properties.hpp"
#include "engines/postgres/schema/schema.hpp"
#include "engines/postgres/schema/tables.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/external_effects.hpp"
#include "engines/postgres/sql/script_analysis.hpp"
#include "engines/postgres/sql/script_blocks.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Access;
using sql::Intent;

class PostgresConnection final : public sql::Connection, public sql::LineageSource {
 public:
  PostgresConnection(Lease lease, bool sandbox, std::optional<Confinement> confinement)
      : link_(std::move(lease.link)),
        tenure_(std::move(lease.tenure)),
        sandbox_(sandbox),
        confinement_(std::move(confinement)),
        types_(std::move(lease.types)),
        has_fresh_types_(!types_.empty()) {}
  PostgresConnection(PostgresConnection&&) = delete;
  ~PostgresConnection() override {
    give_back({std::move(link_), std::move(tenure_), std::move(types_)});
  }

  const sql::Dialect& dialect() const override { return link_->dialect(); }

  std::string product() const override {
    return fmt::format("PostgreSQL {}", split(link_->reported("server_version"), ' ').front());
  }

  std::string summary() const override {
    return fmt::format("{} at {} as {}", product(), link_->address().location().text,
                       link_->user());
  }

  std::chrono::milliseconds statement_timeout() const override {
    return link_->address().timeouts.statement;
  }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view statement, Intent intent) override {
    TRY(revive());
    const std::string sent =
        TRY(intent == Intent::kRead ? admit_query(statement) : admit(statement));
    const bool are_types_fresh = std::exchange(has_fresh_types_, false);
    if (types_.empty() || (intent == Intent::kRead && !are_types_fresh))
      types_ = TRY(read_type_names(*link_));
    return open_cursor(*link_, sent, intent, types_);
  }

  Result<std::uint64_t> load(std::string_view statement, std::string_view input) override {
    return link_->copy_in(TRY(admit(statement)), [&](const ByteSink& sink) { return sink(input); });
  }

  void interrupt(bool interrupted) override { link_->interrupt(interrupted); }

  Result<void> prepare_script(std::vector<sql::Statement>& statements) override {
    TRY(revive());
    blocks_.start_over();
    if (sandbox_ || std::ranges::any_of(statements, may_commit, &sql::Statement::text)) {
      TRY(routines_.load(*link_));
    }
    // A sandbox commits nothing, and the server refuses what needs that.
    if (!sandbox_) isolation_ = foresee(statements, routines_, dialect()).isolation;
    return {};
  }

  sql::Need need_shown_by_failure() const override { return blocks_.need_shown_by_failure(); }

  // An isolation level stays where it is: begin() has it from prepare_script().
  sql::Placement placement_of(std::string_view statement) const override {
    const sql::Placement placement = postgres::placement_of(statement);
    return placement == sql::Placement::kBefore ? sql::Placement::kInside : placement;
  }

  Result<void> begin() override {
    TRY(revive());
    types_ = TRY(read_type_names(*link_));
    TRY(link_->keep_session());
    TRY(link_->begin(isolation_.empty() ? "BEGIN" : "BEGIN ISOLATION LEVEL " + isolation_));
    blocks_.start_over();
    return sandbox_ ? shield_sequences(*link_) : Result<void>();
  }

  bool in_transaction() const override { return link_->in_transaction(); }

  Result<void> began_block(std::string_view statement) override { return blocks_.begin(statement); }
  Result<void> ended_block() override { return blocks_.end(); }

  std::vector<std::string> side_effects() const override {
    std::vector<std::string> effects;
    effects.reserve(reached_.size());
    for (const std::string& what : reached_) {
      effects.push_back("the script touched " + what + ", which no checkpoint of this covers");
    }
    return effects;
  }

  Result<bool> drop(std::string_view table) override {
    const std::vector<Relation> all = TRY(relations());
    const Relation* found = find_relation(all, table);
    if (found == nullptr) return false;
    const std::string statement = fmt::format("DROP {} IF EXISTS {}", found->keyword,
                                              qualified_name(found->schema, found->bare_name));
    TRY(in_transaction() ? link_->attempt(statement) : link_->run(statement));
    return true;
  }

  Result<std::vector<sql::SchemaObject>> schema() override {
    return without_jit([&] { return read_schema(*link_); });
  }

  Result<std::vector<sql::SchemaObject>> properties() override {
    return without_jit([&] { return read_properties(*link_, Against::kAnotherDatabase); });
  }

  Result<std::vector<std::string>> table_names() override {
    std::vector<std::string> names;
    for (Relation& relation : TRY(relations())) names.push_back(std::move(relation.name));
    return names;
  }

  Result<TableInfo> describe(std::string_view table) override {
    const std::vector<Relation> all = TRY(relations());
    if (const Relation* found = find_relation(all, table)) return describe_relation(*link_, *found);
    return sql::no_such_table(table, TRY(table_names()));
  }

  Result<sql::Lineage> lineage() override {
    TRY(revive());
    return read_lineage(*link_);
  }

 private:
  // Outside its transaction, a sandbox would be the original.
  Result<void> revive() {
    if (!sandbox_ || !std::exchange(started_, true) || in_transaction()) return link_->revive();
    return fail(ErrorCode::kIo, "the sandbox's transaction has ended", {}, "create a new sandbox");
  }

  // The server would compile these long queries for many seconds, and heed no cancel meanwhile.
  Result<std::vector<sql::SchemaObject>> without_jit(
      const std::function<Result<std::vector<sql::SchemaObject>>()>& read) {
    TRY(revive());
    const bool nested = in_transaction();
    TRY(nested ? link_->run("SAVEPOINT catalogs") : link_->begin("BEGIN READ ONLY"));
    auto objects = link_->run("SET LOCAL jit = off").and_then(read);
    if (nested) {
      link_->clean_up("ROLLBACK TO catalogs; RELEASE catalogs");
    } else {
      std::ignore = link_->roll_back();
    }
    return objects;
  }

  Result<std::vector<Relation>> relations() {
    TRY(revive());
    return list_relations(*link_);
  }

  // These two give what to send. Any SQL of a user's may leave something in its session.
  Result<std::string> admit_query(std::string_view statement) {
    TRY(check_is_query(statement, dialect()));
    tenure_.note(statement, dialect());
    if (confinement_) TRY(confinement_->check(statement, dialect()));
    TRY(link_->keep_session());
    return std::string(statement);
  }

  Result<std::string> admit(std::string_view statement) {
    tenure_ = {};
    const bool commits =
        sql::transaction_control(statement, kDialect) == sql::TransactionControl::kCommit;
    if ((sandbox_ && commits) || prepares_transaction(statement)) {
      return fail(ErrorCode::kUnsupported, "this would end the transaction", {}, "leave it out");
    }
    if (confinement_) {
      TRY(confinement_->check(statement, dialect()));
    } else if (std::string effect = external_effect_of(statement, link_->database(), dialect());
               !effect.empty()) {
      reached_.insert(std::move(effect));
    }
    TRY(link_->keep_session());
    if (sandbox_ && is_analyze(statement)) {
      return check_analyze(*link_, statement).map([] { return std::string(); });
    }
    const Effects effects = routines_.effects_of(statement, dialect());
    if (sandbox_ && effects.analyzes) {
      return fail(ErrorCode::kInvalidArgument, "this cannot run in a sandbox's transaction",
                  "it may run ANALYZE, which no rollback takes back",
                  "use a sandbox that is a clone");
    }
    if (sandbox_ && !effects.indexed.empty()) {
      TRY(blocks_.settle());
      TRY(shield_statistics(*link_, effects.indexed));
    }
    return blocks_.prepare_for(statement, !effects.new_labels.empty());
  }

  std::unique_ptr<Link> link_;
  Tenure tenure_;
  ScriptBlocks blocks_{*link_};
  Routines routines_;
  std::string isolation_;
  bool sandbox_;
  std::optional<Confinement> confinement_;
  bool started_ = false;
  TypeNames types_;
  bool has_fresh_types_;
  std::set<std::string> reached_;
};

Result<std::unique_ptr<sql::Connection>> connection_on(Lease lease, bool confined) {
  std::optional<Confinement> confinement;
  if (confined) confinement = TRY(Confinement::to_database_of(*lease.link));
  return std::make_unique<PostgresConnection>(std::move(lease), false, std::move(confinement));
}

class PostgresDriver final : public sql::Driver {
 public:
  Result<Location> locate(const HandlerConfig& config) const override {
    return TRY(Address::of(config)).location();
  }

  Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location) const override {
    return postgres::relocate(std::move(config), location);
  }

  Result<std::unique_ptr<sql::Connection>> connect(const HandlerConfig& config, Access access,
                                                   const Context& context) const override {
    Address address = TRY(Address::of(config));
    Lease lease;
    if (access == Access::kRead) {
      lease = TRY(lease_link(std::move(address), context.stop_token()));
    } else {
      lease.link = TRY(Link::open(std::move(address), context.stop_token()));
    }
    lease.link->ignore_stop_token();  // Later operations bring their own.
    if (access == Access::kSandbox) return sandbox_on(std::move(lease.link));
    return connection_on(std::move(lease), config.confined);
  }
};

}  // namespace

Result<std::unique_ptr<sql::Connection>> sandbox_on(std::unique_ptr<Link> link) {
  Confinement confinement = TRY(Confinement::to_database_of(*link));
  return std::make_unique<PostgresConnection>(Lease{std::move(link)}, true, std::move(confinement));
}

Result<std::unique_ptr<sql::Connection>> writer_on(std::unique_ptr<Link> link, bool confined) {
  return connection_on({std::move(link)}, confined);
}

const sql::Driver& driver() {
  static const PostgresDriver kDriver;
  return kDriver;
}

}  // namespace agents::engines::postgres
