#include "engines/postgres/client/keeper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/keeping.hpp"
#include "sql/lexer.hpp"
#include "sql/postgres_family.hpp"

namespace agents::engines::postgres {
namespace {

using TenureClock = std::chrono::steady_clock;

// From the login, however busy the link is. DROP DATABASE and a copy wait five seconds for it.
constexpr std::chrono::seconds kTenure{3};
constexpr std::size_t kMaxNames = 1000;
constexpr int kFirstWithIdleTimeout = 14;

// It moves with every commit on the server and every reload of its configuration. So it shows a
// new password, privilege or default, which an ordinary login cannot all read.
constexpr std::string_view kServerMark =
    "pg_catalog.concat(pg_catalog.txid_current_snapshot(), ' ', pg_catalog.pg_conf_load_time())";

// Whether a query with those names may have run code that is not the server's own. That can leave
// what DISCARD ALL does not remove: a custom setting's name, a global variable, a dblink.
constexpr std::string_view kMayHaveRunUsersCode = R"sql(
  EXISTS (SELECT FROM pg_catalog.pg_proc WHERE proname = ANY ({0}) AND oid >= 16384)
  OR EXISTS (SELECT FROM pg_catalog.pg_class WHERE relname = ANY ({0}) AND oid >= 16384
             AND (relkind IN ('v', 'f') OR relrowsecurity))
  OR EXISTS (SELECT FROM pg_catalog.pg_type WHERE typname = ANY ({0}) AND oid >= 16384
             AND typtype = 'd')
  OR EXISTS (SELECT FROM pg_catalog.pg_proc WHERE prolang NOT IN (12, 13) AND oid = ANY (ARRAY(
       SELECT oprcode::pg_catalog.oid FROM pg_catalog.pg_operator WHERE oid >= 16384
       UNION ALL SELECT castfunc FROM pg_catalog.pg_cast WHERE oid >= 16384))))sql";

// The server's own functions that leave such state, or run SQL from a string.
bool outlasts_a_reset(std::string_view name) {
  return name == "setseed" || name == "ts_stat" || name == "ts_rewrite" ||
         contains(name, "_to_xml");
}

// Holds the idle link, and closes it when its time is up.
class Keeper {
 public:
  [[nodiscard]] bool is_on() const { return is_on_; }
  void turn_on() { is_on_ = true; }

  void turn_off() {
    is_on_ = false;
    timer_ = {};
    take();
  }

  std::optional<Lease> take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(idle_, std::nullopt);
  }

  void put(Lease lease) {
    const std::scoped_lock lock(mutex_);
    if (!timer_.joinable()) timer_ = std::jthread([this](const auto& stop) { watch(stop); });
    idle_ = std::move(lease);
    changed_.notify_one();
  }

 private:
  void watch(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested() && changed_.wait(lock, stop, [&] { return idle_.has_value(); })) {
      const TenureClock::time_point end = idle_->tenure.end;
      const auto is_another = [&] { return !idle_ || idle_->tenure.end != end; };
      if (!changed_.wait_until(lock, stop, end, is_another)) idle_.reset();
    }
  }

  std::atomic<bool> is_on_ = false;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<Lease> idle_;
  std::jthread timer_;
};

Keeper& keeper() {
  static Keeper instance;
  return instance;
}

std::string login_of(const Address& address) {
  return fmt::format("{}{} {} {} {} '{}' '{}' '{}'", to_conninfo(address.parameters),
                     address.timeouts.connect.count(), address.timeouts.statement.count(),
                     address.lock_timeout.count(), address.limits_lock_waits,
                     join(address.schemas, ","), address.clone_of, address.clone_folder.native());
}

bool has_idle_timeout(const Link& link) {
  return link.major_version() >= kFirstWithIdleTimeout;
}

bool wake(Lease& lease) {
  const std::string sql =
      fmt::format("RESET application_name; {} SELECT {}",
                  has_idle_timeout(*lease.link) ? "RESET idle_session_timeout;" : "", kServerMark);
  return TenureClock::now() < lease.tenure.end && !lease.link->was_ended() &&
         lease.link->ask_promptly(sql) == lease.tenure.mark;
}

bool is_as_new(Link& link, const Tenure& tenure) {
  if (tenure.names.size() > kMaxNames || std::ranges::any_of(tenure.names, outlasts_a_reset)) {
    return false;
  }
  std::vector<std::string> names;
  names.reserve(tenure.names.size());
  for (const std::string& name : tenure.names) {
    names.push_back(sql::PostgresFamilyMetadata::literal(name));
  }
  const std::string list = "ARRAY[" + join(names, ", ") + "]::pg_catalog.name[]";
  const std::string condition = names.empty() ? "false" : fmt::format(kMayHaveRunUsersCode, list);
  return link.ask_promptly(fmt::format("SELECT {} WHERE NOT ({})", kServerMark, condition)) ==
         tenure.mark;
}

// The server's own limit is for a process that is suspended meanwhile.
bool put_to_rest(Link& link) {
  std::string settings = fmt::format("SET application_name = '{}';", kIdleApplication);
  if (has_idle_timeout(link)) {
    settings += fmt::format("SET idle_session_timeout = '{}s'", kTenure.count() + 1);
  }
  return link.reset_session(settings).has_value();
}

}  // namespace

ConnectionKeeping::ConnectionKeeping() {
  keeper().turn_on();
}

ConnectionKeeping::~ConnectionKeeping() {
  keeper().turn_off();
}

void Tenure::note(std::string_view query, const sql::Dialect& dialect) {
  if (login.empty()) return;
  sql::Lexer lexer(query, dialect);
  while (const auto token = lexer.next()) {
    if (names.size() > kMaxNames) return;
    if (token->kind == sql::Token::Kind::kWord) names.insert(to_lower(token->text));
    if (token->kind == sql::Token::Kind::kQuotedName) names.insert(token->spelled());
  }
}

Result<Lease> lease_link(Address address, std::stop_token stop) {
  std::string login = login_of(address);
  if (std::optional<Lease> kept = keeper().take()) {
    if (kept->tenure.login == login && wake(*kept)) return std::move(*kept);
    kept->link->hang_up();
  }
  Lease lease{.link = TRY(Link::open(std::move(address), std::move(stop)))};
  // A pooler keeps the server's connections itself, and may have few.
  if (!keeper().is_on() || lease.link->is_pooled()) return lease;
  lease.tenure.mark = TRY(lease.link->record(fmt::format("SELECT {}", kServerMark)))[0];
  lease.tenure.login = std::move(login);
  lease.tenure.end = TenureClock::now() + kTenure;
  return lease;
}

void give_back(Lease lease) {
  if (lease.tenure.login.empty() || TenureClock::now() >= lease.tenure.end) return;
  std::ignore = without_exceptions([&]() -> Result<void> {
    Link& link = *lease.link;
    if (!link.is_settled() || !is_as_new(link, lease.tenure) || !put_to_rest(link)) return {};
    lease.tenure.names.clear();
    keeper().put(std::move(lease));
    return {};
  });
}

void close_kept_link() {
  if (const std::optional<Lease> kept = keeper().take()) kept->link->hang_up();
}

}  // namespace agents::engines::postgres
