#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agents/handler.hpp"
#include "s3/address.hpp"
#include "s3/http.hpp"
#include "s3/signer.hpp"

namespace agents::s3 {

struct Request {
  std::string method = "GET";
  std::optional<std::string> key;  // Nothing for the bucket itself.
  Query query;
  Headers headers;
  std::string_view body;
};

struct Reply : Response {
  std::string code;  // Of an error, in the store's words: "NoSuchKey".
  std::string message;

  [[nodiscard]] bool ok() const { return status / 100 == 2 && code.empty(); }
};

// Sends signed requests for one address, and repeats those that fail for a passing reason. Safe to
// use from several threads at once.
class Client {
 public:
  // Contacts nothing.
  static Result<std::unique_ptr<Client>> create(const Settings& fields);
  Client(Address address, Credentials credentials, HttpOptions options)
      : address_(std::move(address)),
        credentials_(std::move(credentials)),
        http_(std::move(options)) {}

  [[nodiscard]] const Address& address() const { return address_; }

  // Fails unless the store did what was asked.
  Result<Reply> send(const Request& request, const Context& context);
  // Fails only if there was no answer.
  Result<Reply> ask(Request request, const Context& context);
  // The failure that send() makes of such a reply.
  [[nodiscard]] Failure refusal(const Request& request, const Reply& reply) const;

  // Whether the store has been seen to make up an Expires header for each reply.
  [[nodiscard]] bool moves_expiry() const { return moves_expiry_; }
  void note_moving_expiry() { moves_expiry_ = true; }

 private:
  Result<Reply> ask_once(const Request& request, const std::string& body_sha256,
                         const Context& context);

  Address address_;
  Credentials credentials_;
  Http http_;
  std::atomic<bool> has_conditional_writes_ = true;
  std::atomic<bool> moves_expiry_ = false;
};

// Fails unless the fields that Client::create() reads are well formed. A key may be missing.
Result<void> check_fields(const Settings& fields);

// Whether a reply's code, or the cause of its refusal(), says that a KMS key is disabled or gone.
[[nodiscard]] bool is_about_kms_key(std::string_view code);

// For a reply that is not what the protocol prescribes.
[[nodiscard]] Failure unexpected_reply(std::string cause);

}  // namespace agents::s3
