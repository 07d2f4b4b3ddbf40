#include "engines/postgres/past/past.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/past/definitions.hpp"
#include "engines/postgres/past/loading.hpp"
#include "engines/postgres/past/sources.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sandbox/clone.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/driver.hpp"

namespace agents::engines::postgres {
namespace {

class PostgresPlace final : public rows::Place {
 public:
  PostgresPlace(const HandlerConfig& original, HandlerConfig config, const Version& state,
                Purpose purpose, const Job& job)
      : original_(original),
        config_(std::move(config)),
        state_(state),
        purpose_(purpose),
        job_(job) {}

  Result<std::unique_ptr<sql::Connection>> connect() override {
    link_.reset();
    return driver().connect(config_, sql::Access::kRead, job_.context);
  }

  Result<rows::Unbuilt> build() override {
    TRY(place_clone(original_, {}, {}));  // It names the grant.
    const Address address = TRY(Address::of(config_));
    auto neighbour = TRY(open_neighbour(address, job_.context));
    TRY(drop_clone(*neighbour, address.database()));
    TRY(create_database(*neighbour, address.database(), TRY(to_entries(state_.snapshot.objects))));
    TRY(run_on_database(*neighbour, "REVOKE ALL ON DATABASE " + kDialect.quote(address.database()) +
                                        " FROM PUBLIC"));
    neighbour.reset();  // Behind a pooler, that link can no longer hold a transaction.
    TRY(take_settings(*TRY(open_neighbour(address, job_.context)), address.database(), state_));
    return create_definitions(*TRY(Link::open(address, job_.context.stop_token())), state_,
                              purpose_);
  }

  Result<void> load(const rows::Source& source) override {
    if (!link_) link_ = TRY(Link::open(TRY(Address::of(config_)), job_.context.stop_token()));
    return load_rows(*link_, state_, source.name, job_);
  }

  bool loads_in_one_step() const override { return true; }

 private:
  const HandlerConfig& original_;
  HandlerConfig config_;
  const Version& state_;
  Purpose purpose_;
  Job job_;
  std::unique_ptr<Link> link_;
};

}  // namespace

Result<std::unique_ptr<sql::Connection>> connect_to_past(const HandlerConfig& config,
                                                         const PastRequest& request,
                                                         const Job& job) {
  Version state{.snapshot = TRY(rows::load_snapshot(request.state, kFormat, job.store))};
  state.entries = EntryIndex(TRY(to_entries(state.snapshot.objects)));
  const rows::Sources sources = sources_of(state);
  const rows::Needs needs = rows::needs_of(request.sql, sources);
  TRY(rows::check_is_stored(needs));
  const bool needs_rows =
      !needs.opaque.empty() ||
      std::ranges::any_of(needs.sources, [](const auto* each) { return !each->digest.empty(); });
  PastPlace where = TRY(request.place());
  std::string& database = where.config.settings["dbname"];
  if (!needs_rows) database = twin_of(database);
  const std::filesystem::path ledger = where.folder / (database + ".ledger");
  PostgresPlace place(config, std::move(where.config), state,
                      needs_rows ? Purpose::kRows : Purpose::kDefinitions, job);
  return rows::open_place(place, state.snapshot, needs, ledger,
                          !config.hidden.empty() && !request.sql.empty());
}

}  // namespace agents::engines::postgres
