#include "engines/postgres/schema/dump_relay.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/os/abstract_socket.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kAcceptMilliseconds = 20;
constexpr std::size_t kMaxRequestBytes = std::size_t{64} << 20U;
constexpr std::size_t kFieldDetailBytes = 18;  // Its table, type and format; all zero means text.
constexpr std::uint32_t kNullLength = UINT32_MAX;
constexpr std::array kAnnouncedSettings = {"server_version", "server_encoding", "client_encoding",
                                           "standard_conforming_strings"};

std::string big_endian(std::size_t number, std::size_t size) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

// The transaction and its locks are the link's. pg_dump's own would fail on a table that the login
// may not read.
bool is_overruled(std::string_view query) {
  return query == "BEGIN" || query.starts_with("SET TRANSACTION ") ||
         query.starts_with("SET lock_timeout ") || query.starts_with("LOCK TABLE ");
}

// The server's side of PostgreSQL's protocol, as far as simple queries go.
class DumpSession {
 public:
  DumpSession(File client, Link& link) : client_(std::move(client)), link_(link) {}

  Result<void> run() {
    TRY(read_body());  // Who it claims to be.
    put('R', big_endian(0, 4));
    for (const char* name : kAnnouncedSettings) {
      put('S', std::string(name) + '\0' + link_.reported(name) + '\0');
    }
    for (;;) {
      put('Z', "I");
      TRY(flush());
      if (read_bytes(1).value_or("") != "Q") return {};
      const std::string body = TRY(read_body());
      const std::string query = body.substr(0, body.find('\0'));
      if (!is_overruled(query)) TRY(answer(query));
      put('C', std::string(1, '\0'));
    }
  }

  // Prepared statements outlive a rollback.
  const std::string& deallocations() const { return deallocations_; }

 private:
  Result<void> answer(const std::string& query) {
    TRY(link_.stream(query));
    for (bool first = true;; first = false) {
      const Reply reply = TRY(link_.receive());
      const ExecStatusType status = pq().result_status(reply.get());
      if (first && status != PGRES_COMMAND_OK) put_fields(reply.get());
      if (status != PGRES_SINGLE_TUPLE) break;
      put_row(reply.get());
    }
    const std::vector<sql::Token> head = sql::first_tokens(query, 2, kDialect);
    if (head[0].is("PREPARE")) deallocations_.append("DEALLOCATE ").append(head[1].text) += ';';
    return {};
  }

  void put_fields(const PGresult* reply) {
    const int count = pq().field_count(reply);
    std::string body = big_endian(static_cast<std::size_t>(count), 2);
    for (int field = 0; field < count; ++field) {
      body.append(pq().field_name(reply, field)).append(1 + kFieldDetailBytes, '\0');
    }
    put('T', body);
  }

  void put_row(const PGresult* reply) {
    const int count = pq().field_count(reply);
    std::string body = big_endian(static_cast<std::size_t>(count), 2);
    for (int field = 0; field < count; ++field) {
      const std::string_view value = pq().get_value(reply, 0, field);
      const bool is_null = pq().get_is_null(reply, 0, field) != 0;
      body.append(big_endian(is_null ? kNullLength : value.size(), 4)).append(value);
    }
    put('D', body);
  }

  void put(char type, std::string_view body) {
    unsent_.append(1, type).append(big_endian(body.size() + 4, 4)).append(body);
  }

  Result<void> flush() {
    for (std::string_view rest = unsent_; !rest.empty();) {
      const ssize_t sent = ::send(client_.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) return cannot("write to", client_.name());
      rest.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(sent, 0)));
    }
    unsent_.clear();
    return {};
  }

  Result<std::string> read_body() {
    std::size_t size = 0;
    for (const char byte : TRY(read_bytes(4))) size = size << 8U | static_cast<unsigned char>(byte);
    if (size < 4 || size > kMaxRequestBytes) return unexpected_request();
    return read_bytes(size - 4);
  }

  Result<std::string> read_bytes(std::size_t size) {
    std::string bytes(size, '\0');
    for (std::span<char> rest = bytes; !rest.empty();) {
      const std::size_t got = TRY(client_.read(rest));
      if (got == 0) return unexpected_request();
      rest = rest.subspan(got);
    }
    return bytes;
  }

  static Failure unexpected_request() {
    return fail(ErrorCode::kIo, "pg_dump broke off", {}, "try again");
  }

  File client_;
  Link& link_;
  std::string unsent_;
  std::string deallocations_;
};

}  // namespace

Result<DumpRelay> DumpRelay::listen() {
  return DumpRelay(TRY(retitled(listen_abstractly("agents-" + random_hex(16), "/.s.PGSQL.1"),
                                "cannot make a socket for pg_dump")));
}

std::string DumpRelay::conninfo() const {
  return "host=@" + socket_.name() + " port=1 user=agents dbname=agents";
}

Result<void> DumpRelay::serve(Link& link, const std::function<bool()>& is_expected) && {
  const File socket = std::move(socket_);
  while (is_expected()) {
    pollfd waiting{.fd = socket.descriptor(), .events = POLLIN};
    if (::poll(&waiting, 1, kAcceptMilliseconds) <= 0) continue;
    File client(::accept4(socket.descriptor(), nullptr, nullptr, SOCK_CLOEXEC), "pg_dump");
    if (client.descriptor() < 0) return cannot("connect to", client.name());
    if (!is_of_this_user(client)) continue;  // It could run any SQL.
    DumpSession session(std::move(client), link);
    auto served = aside(link, [&] { return session.run(); });
    if (!session.deallocations().empty()) link.clean_up(session.deallocations());
    return served;
  }
  return {};
}

}  // namespace agents::engines::postgres
