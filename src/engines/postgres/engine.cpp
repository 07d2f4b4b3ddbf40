#include "engines/postgres/engine.hpp"

#include "agents/measurable.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/checkpoint/diagnosis.hpp"
#include "engines/postgres/checkpoint/isolation.hpp"
#include "engines/postgres/checkpoint/omissions.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/standstill.hpp"
#include "engines/postgres/merge/merge.hpp"
#include "engines/postgres/merge/script.hpp"
#include "engines/postgres/past/past.hpp"
#include "engines/postgres/restore/restore.hpp"
#include "engines/postgres/sandbox/clone.hpp"
#include "engines/postgres/sandbox/dry_run.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/driver.hpp"
#include "rows/compare.hpp"
#include "rows/repair.hpp"
#include "store/scratch_store.hpp"
#include "types/declaration.hpp"

namespace agents::engines::postgres {
namespace {

class PostgresCheckpoints final : public Checkpointable,
                                  public Measurable,
                                  public rows::RepairableSnapshots {
 public:
  explicit PostgresCheckpoints(HandlerConfig config) : config_(std::move(config)) {}

  Result<std::uint64_t> measure(const Scope& scope, const Context& context) override {
    const auto link = TRY(open_if_present(TRY(Address::of(config_)), context));
    if (!link) return 0;
    TRY(link->run("BEGIN;" + pinned_settings(*link)));
    std::vector<std::string> oids;
    for (const LiveTable& table : TRY(list_tables(*link, scope, ""))) {
      if (!table.stored.excluded) oids.push_back(table.oid);
    }
    const Record sum = TRY(link->record("SELECT sum(pg_table_size(id)) FROM unnest($1::oid[]) id",
                                        {"{" + join(oids, ",") + "}"}));
    const std::uint64_t large_objects = TRY(measure_large_objects(*link, scope));
    TRY(link->run("ROLLBACK"));
    return static_cast<std::uint64_t>(parse_integer(sum[0]).value_or(0)) + large_objects;
  }

  Result<Manifest> capture(const Manifest* previous, const Job& job) override {
    const auto link = TRY(open_if_present(TRY(Address::of(config_)), job.context));
    if (!link) return rows::save_snapshot({}, kFormat, job.store);
    TRY(check_server_version(*link));
    if (previous != nullptr && TRY(stands_still(*link, *previous, job))) return *previous;
    // An earlier state only saves work, so one that cannot be read is no obstacle.
    const rows::Snapshot earlier =
        previous == nullptr
            ? rows::Snapshot()
            : rows::load_snapshot(*previous, kFormat, job.store).value_or(rows::Snapshot());
    TRY(begin_reading(*link, writable_settings(*link)));
    Capture capture = TRY(capture_committed(*link, earlier, job));
    TRY(link->run("ROLLBACK"));  // A pooler closes a connection that is left in a transaction.
    return without_stale_views(link->address(), std::move(capture)).save(job.store);
  }

  Result<ResourceChanges> compare(const Manifest& before, const Manifest& after,
                                  const DiffLimits& limits, const Job& job) override {
    if (before.state == after.state)
      return rows::compare_snapshots(before, after, kFormat, limits, job);
    auto [old_state, new_state] = TRY(load_comparable(before, after, job.store));
    mark_changed_secrets(old_state, new_state);
    ResourceChanges changes = TRY(rows::compare_snapshots(old_state, new_state, limits, job));
    TRY(name_tables(old_state, new_state, changes.database.objects));
    const CapturePoint then = CapturePoint::decode(old_state.note);
    const CapturePoint now = CapturePoint::decode(new_state.note);
    if (then.database() == now.database() && then.reach != now.reach) {
      changes.notes.emplace_back("only the schemas that both states cover are compared");
    }
    return changes;
  }

  Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job) override {
    const auto [left, right] = TRY(load_comparable(one, other, job.store));
    return rows::equivalent_snapshots(left, right, job.scope);
  }

  Result<std::unique_ptr<Restore>> begin_restore(const Manifest& target, const Job& job) override {
    return postgres::begin_restore(TRY(Address::of(config_)), target, RebuildScope::kLeast, job);
  }

  Result<Manifest> merge(const Manifest& ours, Merge& merge, const Job& job) override {
    const auto link = TRY(open_if_present(TRY(Address::of(config_)), job.context));
    if (link) TRY(link->run("BEGIN;" + pinned_settings(*link)));
    Result<Manifest> merged = merge_states(ours, merge, link.get(), job);
    if (link) link->clean_up("ROLLBACK");
    return merged;
  }

  Result<std::unique_ptr<Restore>> begin_merge(Merge& merge, const Job& job) override {
    return postgres::begin_merge(TRY(Address::of(config_)), merge, job);
  }

  Result<void> write_sql(Merge& merge, const ByteSink& sink, const Job& job) override {
    return write_script(merge, sink, job);
  }

 private:
  HandlerConfig config_;
};

// A default here would hide libpq's variables from it, so they take its place.
FieldMap postgres_fields() {
  FieldMap fields =
      types::server_fields("5432", {{kSchemas, types::list_field("Checkpoint only this schema")}});
  for (const auto& [field, variable] : {std::pair{"host", "PGHOST"}, {"port", "PGPORT"}}) {
    if (auto value = environment_variable(variable))
      fields.at(field).default_value = std::move(value);
    if (environment_variable("PGSERVICE")) fields.at(field).default_value.reset();
  }
  return fields;
}

class PostgresEngine final : public Engine {
 public:
  PostgresEngine()
      : Engine(types::declare_database("postgres", "A PostgreSQL database", postgres_fields(),
                                       {"postgresql"})) {}

  const sql::Driver& driver() const override { return postgres::driver(); }
  const sql::Dialect& dialect() const override { return kDialect; }

  Result<void> validate(const HandlerConfig& config) const override {
    return Address::of(config).map([](const Address& /*address*/) {});
  }

  Result<Settings> place_clone(const HandlerConfig& config, std::string_view id,
                               const std::filesystem::path& folder) const override {
    return postgres::place_clone(config, id, folder);
  }

  Result<void> check_dispensable(const HandlerConfig& clone,
                                 const Context& context) const override {
    const auto link = TRY(Link::open(TRY(Address::of(clone)), context.stop_token()));
    const std::vector<std::string> lines = TRY(uncovered_data(*link));
    if (lines.empty()) return {};
    return fail(ErrorCode::kConflict, "it holds what a commit does not carry", lines.front());
  }

  Result<void> remove_clone(const HandlerConfig& clone, const Context& context) const override {
    return postgres::remove_clone(TRY(Address::of(clone)), context);
  }

  Result<bool> seed_clone(const HandlerConfig& original, const HandlerConfig& clone,
                          const Manifest& /*state*/, const Job& job) const override {
    const Address from = TRY(Address::of(original));
    const Address to = TRY(Address::of(clone));
    if (TRY(copy_as_template(from, to, job.context))) return true;
    if (from.schemas.empty()) return false;
    // The chosen schemas may be built on the others.
    const auto whole = [](HandlerConfig config) {
      config.settings.erase(kSchemas);
      return PostgresCheckpoints(std::move(config));
    };
    store::ScratchStore scratch(original.scratch);
    const Scope everything;
    const Job copying{scratch, everything, job.context};
    const Manifest state = TRY(whole(original).capture(nullptr, copying));
    const auto restore = TRY(whole(clone).begin_restore(state, copying));
    TRY(restore->capture());
    TRY(restore->check());
    TRY(restore->apply());
    return true;
  }

  Result<std::vector<Finding>> diagnose(const HandlerConfig& config, const Scope& scope,
                                        const Context& context) const override {
    return postgres::diagnose(TRY(Address::of(config)), scope, context);
  }

  Result<std::optional<ResourceChanges>> dry_run(const HandlerConfig& config, const Trial& trial,
                                                 const Job& job) const override {
    return postgres::dry_run(TRY(Address::of(config)), trial, job);
  }

  Result<std::optional<Transition>> isolate(const HandlerConfig& config, const Trial& trial,
                                            const Job& job) const override {
    return postgres::isolate(config, trial, job);
  }

  Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                           const PastRequest& request,
                                                           const Job& job) const override {
    return postgres::connect_to_past(config, request, job);
  }

  std::unique_ptr<Checkpointable> checkpoints(HandlerConfig config) const override {
    return std::make_unique<PostgresCheckpoints>(std::move(config));
  }
};

}  // namespace

const Engine& engine() {
  static const PostgresEngine kEngine;
  return kEngine;
}

}  // namespace agents::engines::postgres
