// How a Link finds a server among its hosts, and logs in.

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/errors.hpp"
#include "engines/postgres/client/keeper.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/client/link.hpp"
#include "sql/postgres_family.hpp"

namespace agents::engines::postgres {
namespace {

using Keywords = std::map<std::string, std::string>;

// What libpq has taken, from the environment and the service file too.
Keywords keywords_of(PGconn* connection) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> all(pq().conninfo(connection),
                                                                         pq().conninfo_free);
  Keywords keywords;
  for (const auto* each = all.get(); each != nullptr && each->keyword != nullptr; ++each) {
    if (each->val != nullptr) keywords[each->keyword] = each->val;
  }
  return keywords;
}

std::string address_being_tried(const PGconn* connection) {
  return fmt::format("{} {} {}", pq().host(connection), pq().hostaddr(connection),
                     pq().port(connection));
}

// Takes the host that is being tried off the lists. False if no other is left.
bool drop_present_host(PGconn* connection, Keywords& parameters) {
  Keywords taken = keywords_of(connection);
  const std::vector<std::string_view> hosts = split(taken["host"], ',');
  const std::vector<std::string_view> addresses = split(taken["hostaddr"], ',');
  const std::vector<std::string_view> ports = split(taken["port"], ',');
  const std::size_t count = std::max(hosts.size(), addresses.size());
  std::map<std::string, std::vector<std::string>> others;
  for (std::size_t i = 0; i < count; ++i) {
    const auto nth = [i](const auto& list) { return list[std::min(i, list.size() - 1)]; };
    const auto fits = [](std::string_view given, const char* used) {
      return given.empty() || given == used;
    };
    if (fits(nth(ports), pq().port(connection)) &&
        (nth(hosts).empty() ? fits(nth(addresses), pq().host(connection))
                            : fits(nth(hosts), pq().host(connection)))) {
      continue;
    }
    others["host"].emplace_back(nth(hosts));
    others["hostaddr"].emplace_back(nth(addresses));
    others["port"].emplace_back(nth(ports));
  }
  if (others.empty() || others["host"].size() == count) return false;
  for (const auto& [keyword, list] : others) parameters[keyword] = join(list, ",");
  return true;
}

// The settings in a value of `options`: -c name=value, -cname=value and --name=value.
Keywords settings_in(std::string_view options) {
  std::vector<std::string> words(1);
  for (std::size_t at = 0; at < options.size(); ++at) {
    if (is_space(options[at])) {
      if (!words.back().empty() && words.back() != "-c") words.emplace_back();
      continue;
    }
    if (options[at] == '\\' && at + 1 < options.size()) ++at;
    words.back() += options[at];
  }
  Keywords settings;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos || !(word.starts_with("-c") || word.starts_with("--")))
      continue;
    settings[replace_all(to_lower(word.substr(2, equals - 2)), "-", "_")] = word.substr(equals + 1);
  }
  return settings;
}

// As SET takes it. There, the names of a search path are a list of strings.
std::string value_in_sql(std::string_view setting, std::string_view value) {
  if (setting != "search_path") return sql::PostgresFamilyMetadata::literal(value);
  std::vector<std::string> names;
  for (std::string_view name : split(value, ',')) {
    name = trim(name);
    names.push_back(sql::PostgresFamilyMetadata::literal(
        name.starts_with('"') ? replace_all(name.substr(1, name.size() - 2), "\"\"", "\"")
                              : to_lower(name)));
  }
  return join(names, ", ");
}

}  // namespace

Result<std::unique_ptr<Link>> Link::open(Address address, std::stop_token stop) {
  TRY(load_library());
  close_kept_link();  // It could be in the way, or take the login's last connection.
  address.parameters["client_encoding"] = "UTF8";
  std::unique_ptr<Link> link(new Link(std::move(address), std::move(stop)));
  TRY(link->connect());
  return link;
}

Result<void> Link::connect() {
  pooled_ = kept_ = parked_ = wrapped_ = unsettled_ = false;
  Result<void> connected = connect_to_any_host();
  options_.merge(settings_in(keywords_of(connection_.get())["options"]));
  if (!connected && contains(connected.error().cause, "unsupported startup parameter")) {
    address_.parameters["options"] = "";
    connected = connect_to_any_host();
  }
  TRY(connected);
  // Such a database may hold any bytes, and the server would reject those that are not UTF-8.
  if (reported("server_encoding") == "SQL_ASCII" && reported("client_encoding") != "SQL_ASCII") {
    address_.parameters["client_encoding"] = "SQL_ASCII";
    TRY(connect_to_any_host());
  }
  // A pooler makes up the id that it announces, since it has no one server process for a client.
  pooled_ = TRY(record("SELECT pg_catalog.pg_backend_pid()"))[0] !=
            std::to_string(pq().backend_pid(connection_.get()));
  const auto patience = std::clamp<std::int64_t>(address_.lock_timeout.count(), 1, INT32_MAX);
  settings_.insert({{"datestyle", "ISO"}, {"extra_float_digits", "3"}, {"bytea_output", "hex"}});
  if (address_.limits_lock_waits) settings_.emplace("lock_timeout", std::to_string(patience));
  if (!pooled_) return exchange(set_statements("SESSION"));
  // A pooler that does not refuse `options` may ignore them.
  for (const auto& [name, value] : options_) settings_.emplace(name, value_in_sql(name, value));
  return {};
}

Result<void> Link::connect_to_any_host() {
  auto parameters = address_.parameters;
  parameters.insert({{"fallback_application_name", "agents"},
                     {"keepalives_idle", "30"},
                     {"keepalives_interval", "10"},
                     {"keepalives_count", "6"}});
  const std::string silence =
      fmt::format("did not answer in {} s", address_.timeouts.connect.count());
  bool met_silence = false;
  do {
    connection_.reset(pq().connect_start(to_conninfo(parameters).c_str()));
    pq().set_notice_processor(
        connection_.get(), [](void* /*argument*/, const char* /*notice*/) {}, nullptr);
    pq().set_error_verbosity(connection_.get(), PQERRORS_VERBOSE);
    Result<bool> connected = finish_connecting();
    if (!connected && met_silence && connected.error().code == ErrorCode::kIo) {
      connected.error().cause += "; another host " + silence;
    }
    if (TRY(std::move(connected))) {
      pq().set_error_verbosity(connection_.get(), PQERRORS_TERSE);
      return {};
    }
    met_silence = true;
  } while (drop_present_host(connection_.get(), parameters));
  return fail(ErrorCode::kTimeout, "cannot connect to " + quote(address_.location().text),
              "it " + silence,
              next_step(Action::kStartServer, "check the host and the port") +
                  on_command_line("or raise --connect-timeout"));
}

// False if a host has kept silent. libpq passes over one that refuses, but leaves the time limit,
// which counts for each address, to us.
Result<bool> Link::finish_connecting() {
  using Time = std::chrono::steady_clock;
  PGconn* connection = connection_.get();
  const std::chrono::seconds limit = address_.timeouts.connect;
  auto step =
      pq().status(connection) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  std::string tried;
  Time::time_point since;
  bool gave_up = false;  // On the address in `tried`.
  while (step != PGRES_POLLING_OK) {
    if (step == PGRES_POLLING_FAILED) {
      if (gave_up) return false;
      return Failure(connection_error(connection, address_.location().text));
    }
    if (is_interrupted()) return fail(ErrorCode::kCancelled, "cancelled");
    if (std::string present = address_being_tried(connection); present != tried) {
      tried = std::move(present);
      since = Time::now();
      gave_up = false;
    }
    if (limit.count() > 0 && Time::now() - since > limit) {
      if (pq().status(connection) != CONNECTION_STARTED || std::exchange(gave_up, true)) {
        return false;
      }
      // To libpq this is a refusal, so it goes on to the host's next address.
      ::shutdown(pq().socket(connection), SHUT_RDWR);
    }
    if (is_ready(step == PGRES_POLLING_READING ? POLLIN : POLLOUT, kPollMilliseconds)) {
      step = pq().connect_poll(connection);
    }
  }
  return true;
}

bool Link::was_ended() {
  while (pq().status(connection_.get()) == CONNECTION_OK && is_ready(POLLIN, 0)) {
    pq().consume_input(connection_.get());
  }
  return pq().status(connection_.get()) != CONNECTION_OK;
}

Result<void> Link::revive() {
  const bool had_transaction = in_transaction();
  if (!was_ended()) return {};
  if (!had_transaction && !kept_) return connect();
  return fail(ErrorCode::kIo, "the server has ended the connection",
              had_transaction ? "its open transaction was rolled back"
                              : "what was set in its session is lost",
              had_transaction ? "start the transaction again" : "try again");
}

std::string Link::setting(const std::string& name) const {
  const auto found = options_.find(name);
  return found == options_.end() ? "" : found->second;
}

}  // namespace agents::engines::postgres
