// What a Link does between two uses.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/errors.hpp"
#include "base/os/file.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kPromptMilliseconds = 1000;

}  // namespace

bool Link::is_settled() const {
  return !pooled_ && last_cancel_ == std::chrono::steady_clock::time_point() &&
         pq().transaction_status(connection_.get()) == PQTRANS_IDLE;
}

Result<std::string> Link::ask_promptly(const std::string& sql) {
  TRY(send(sql, nullptr));
  if (!is_ready(POLLIN, kPromptMilliseconds)) {
    return fail(ErrorCode::kTimeout, "the server does not answer");
  }
  const Reply reply = TRY(last_reply(next_reply()));
  return pq().row_count(reply.get()) > 0 ? pq().get_value(reply.get(), 0, 0) : "";
}

Result<void> Link::reset_session(const std::string& settings) {
  TRY(ask_promptly("DISCARD ALL"));
  TRY(ask_promptly(set_statements("SESSION") + settings));
  kept_ = false;
  return {};
}

// The server's end of the socket closes only with its process.
void Link::hang_up() {
  const File socket(::fcntl(pq().socket(connection_.get()), F_DUPFD_CLOEXEC, 0), "a socket");
  connection_.reset();
  pollfd input{.fd = socket.descriptor(), .events = POLLIN};
  std::array<char, 256> last_words{};
  while (input.fd >= 0 && ::poll(&input, 1, kPromptMilliseconds) > 0 &&
         ::read(input.fd, last_words.data(), last_words.size()) > 0) {
  }
}

}  // namespace agents::engines::postgres
