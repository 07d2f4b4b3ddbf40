#include "dbx/sessions.hpp"

#include "base/errors.hpp"
#include "base/redaction.hpp"

namespace agents::dbx {
namespace {

using Clock = sql::ClientSession::Clock;

constexpr std::chrono::minutes kCursorLife{10};
constexpr std::chrono::seconds kTidyInterval{30};

// Whatever keeps a session from its server is a fault of the connection, and none of the SQL.
Result<std::unique_ptr<sql::DirectConnection>> connect_again(const sql::Connector& connect,
                                                             const sql::Login& login,
                                                             const Context& context) {
  return connect(login, context).map_error([&](Error error) {
    std::vector<std::string> secrets = credentials_in(login.connection_string);
    secrets.push_back(login.password);
    if (error.code != ErrorCode::kCancelled) error.code = ErrorCode::kIo;
    return retitled(redacted(std::move(error), secrets), "the server has ended the connection");
  });
}

}  // namespace

Result<void> Sessions::open(const std::string& id, sql::Login login, const Context& context) {
  if (find(id)) return fail(ErrorCode::kUsage, "that session is already open");
  auto connection = TRY(connect_(login, context));
  sql::Lifeline::Reconnect reconnect = std::bind_front(connect_again, connect_, login);
  auto entry =
      std::make_shared<Entry>(std::move(connection), std::move(reconnect), std::move(login));
  const std::scoped_lock lock(mutex_);
  entries_.emplace(id, std::move(entry));
  return {};
}

void Sessions::close(const std::string& id) {
  const std::shared_ptr<Entry> entry = find(id);
  if (!entry) return;
  {
    const std::scoped_lock lock(mutex_);
    entries_.erase(id);
  }
  const std::scoped_lock lock(entry->mutex);
  entry->session.reset();  // Now, though the janitor may still hold the entry.
}

bool Sessions::is_full() {
  const std::scoped_lock lock(mutex_);
  return entries_.size() >= kLimit;
}

Result<std::string> Sessions::with(const std::string& id, const Work& work) {
  const std::shared_ptr<Entry> entry = find(id);
  if (!entry) return fail(ErrorCode::kUsage, "Not connected");
  const std::scoped_lock lock(entry->mutex);
  entry->tidy();
  Result<std::string> result = work(*entry->session, entry->login);
  entry->tidy();
  return result;
}

void Sessions::close_cursors(const std::string& id) {
  if (const std::shared_ptr<Entry> entry = find(id)) entry->cancelled = true;
  const std::scoped_lock lock(mutex_);
  was_cancelled_ = true;
  cancellation_.notify_one();
}

void Sessions::Entry::tidy() {
  if (!session) return;
  session->close_cursors_unused_since(cancelled.exchange(false) ? Clock::time_point::max()
                                                                : Clock::now() - kCursorLife);
}

std::shared_ptr<Sessions::Entry> Sessions::find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : found->second;
}

// An open cursor may hold locks, so it does not wait for its session's next request.
void Sessions::tidy_idle_sessions(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    cancellation_.wait_for(lock, stop, kTidyInterval, [this] { return was_cancelled_; });
    was_cancelled_ = false;
    const auto entries = entries_;
    lock.unlock();
    for (const auto& [id, entry] : entries) {
      if (const std::unique_lock idle(entry->mutex, std::try_to_lock); idle) entry->tidy();
    }
  }
}

}  // namespace agents::dbx
