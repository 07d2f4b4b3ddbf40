#include "engines/mysql/engine.hpp"

#include "agents/measurable.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/upgrade.hpp"
#include "engines/mysql/merge/script.hpp"
#include "engines/mysql/past/past.hpp"
#include "engines/mysql/restore/diagnosis.hpp"
#include "engines/mysql/restore/restore.hpp"
#include "engines/mysql/sandbox/clone.hpp"
#include "engines/mysql/sandbox/dry_run.hpp"
#include "engines/mysql/sandbox/isolation.hpp"
#include "engines/mysql/sandbox/repointing.hpp"
#include "engines/mysql/sql/dialect.hpp"
#include "engines/mysql/sql/driver.hpp"
#include "rows/compare.hpp"
#include "rows/repair.hpp"
#include "sql/exclusions.hpp"
#include "types/declaration.hpp"

namespace agents::engines::mysql {
namespace {

// Both in the newer one's format.
Result<std::pair<rows::Snapshot, rows::Snapshot>> load_alike(const Manifest& one,
                                                             const Manifest& other,
                                                             const Job& job) {
  State first = TRY(load_state(one, job.store));
  State second = TRY(load_state(other, job.store));
  if (one.format != other.format) {
    const bool first_is_old = one.format == kFirstFormat;
    State& old = first_is_old ? first : second;
    old = TRY(upgraded(std::move(old), first_is_old ? second : first, job));
  }
  return std::pair(snapshot_of(first), snapshot_of(second));
}

class MysqlCheckpoints final : public Checkpointable,
                               public Measurable,
                               public rows::RepairableSnapshots {
 public:
  explicit MysqlCheckpoints(HandlerConfig config) : config_(std::move(config)) {}

  // By the server's statistics, which lag behind a recent load.
  Result<std::uint64_t> measure(const Scope& scope, const Context& context) override {
    const auto link = TRY(open_pinned(TRY(Address::of(config_))));
    const StopRelay relay(*link, context);
    std::uint64_t total = 0;
    for (const Record& table :
         TRY(link->records("SELECT table_name, data_length FROM information_schema.tables"
                           " WHERE table_schema = DATABASE()"))) {
      if (sql::is_excluded(table[0], scope)) continue;
      total += static_cast<std::uint64_t>(parse_integer(table[1]).value_or(0));
    }
    return total;
  }

  Result<Manifest> capture(const Manifest* previous, const Job& job) override {
    const Address address = TRY(Address::of(config_));
    std::optional<State> state = TRY(capture_live(address, previous, job));
    if (!state) return *previous;
    return save_state(as_in_original(std::move(*state), address), job.store);
  }

  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override {
    if (before.format == after.format && before.state == after.state)
      return ResourceChanges{.before = before.condition, .after = after.condition};
    const auto snapshots = TRY(load_alike(before, after, job));
    ResourceChanges changes =
        TRY(rows::compare_snapshots(snapshots.first, snapshots.second, limits, job));
    for (ObjectChange& object : changes.database.objects) {
      if (object.type == "sequence") object.table = counted_by(object.name);
    }
    return changes;
  }

  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override {
    const auto snapshots = TRY(load_alike(one, other, job));
    return rows::equivalent_snapshots(snapshots.first, snapshots.second, job.scope);
  }

  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override {
    return mysql::begin_restore(TRY(Address::of(config_)), target, job);
  }

  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override {
    return mysql::begin_merge(TRY(Address::of(config_)), merge, job);
  }

  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override {
    return write_script(merge, sink, job);
  }

 private:
  HandlerConfig config_;
};

// The driver has the defaults. Here they would hide those in ~/.my.cnf.
FieldMap mysql_fields() {
  FieldMap fields = types::server_fields({});
  fields.at("host").default_value.reset();
  return fields;
}

class MysqlEngine final : public Engine {
 public:
  MysqlEngine()
      : Engine(types::declare_database("mysql", "A MySQL or MariaDB database", mysql_fields(),
                                       {"mariadb"})) {}

  const sql::Driver& driver() const override { return mysql::driver(); }
  const sql::Dialect& dialect() const override { return kDialect; }

  Result<void> validate(const HandlerConfig& config) const override {
    TRY(Address::of(config));
    return {};
  }

  Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                               const fs::path& folder) const override {
    return mysql::place_clone(config, id, folder);
  }

  Result<void> remove_clone(const HandlerConfig& clone, const Context& context) const override {
    return mysql::remove_clone(TRY(Address::of(clone)), context);
  }

  Result<bool> seed_clone(const HandlerConfig& /*original*/, const HandlerConfig& clone,
                          const Manifest& state, const Job& job) const override {
    const State original = TRY(load_state(state, job.store));
    TRY(check_cloneable(TRY(Address::of(clone)), original.inventory));
    return false;
  }

  Result<std::optional<ResourceChanges>> dry_run(const HandlerConfig& config, const Trial& trial,
                                                 const Job& job) const override {
    return mysql::dry_run(TRY(Address::of(config)), trial, job);
  }

  Result<std::optional<Transition>> isolate(const HandlerConfig& config, const Trial& trial,
                                            const Job& job) const override {
    return mysql::isolate(TRY(Address::of(config)), config.confined, trial, job);
  }

  Result<std::vector<Finding>> diagnose(const HandlerConfig& config, const Scope& scope,
                                        const Context& context) const override {
    return mysql::diagnose(TRY(Address::of(config)), scope, context);
  }

  Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                           const PastRequest& request,
                                                           const Job& job) const override {
    return mysql::connect_to_past(config, request, job);
  }

  std::unique_ptr<Checkpointable> checkpoints(HandlerConfig config) const override {
    return std::make_unique<MysqlCheckpoints>(std::move(config));
  }
};

}  // namespace

const Engine& engine() {
  static const MysqlEngine kEngine;
  return kEngine;
}

}  // namespace agents::engines::mysql
