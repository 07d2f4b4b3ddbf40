#include "mcp/elicitation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/unicode.hpp"

namespace agents::mcp {
namespace {

constexpr std::string_view kElicit = "elicitation/create";
constexpr std::string_view kConfirm = "confirm";
constexpr std::size_t kMaxTickets = 64;
constexpr std::size_t kStateDigits = 32;
// The other tools wait meanwhile.
constexpr std::chrono::minutes kPatience{10};

// Before there were modes, the capability was empty.
bool offers_forms(const rpc::Json& capabilities) {
  const rpc::Json modes = capabilities["elicitation"];
  return modes.is_object() && (modes["form"].is_object() || modes["url"].is_absent());
}

// It has a field, because some clients accept a form without any on their own.
void write_form(JsonWriter& json, const std::string& question) {
  json.begin_object().key("message").text(printable(question, Layout::kKeepLinesAndTabs));
  json.key("requestedSchema").begin_object().key("type").text("object");
  json.key("properties").begin_object().key(kConfirm).begin_object();
  json.key("type").text("boolean").key("title").text("Go ahead").key("default").boolean(false);
  json.end_object().end_object().key("required").texts({std::string(kConfirm)});
  json.end_object().end_object();
}

std::string digest_of_call(const rpc::Json& params) {
  return std::string(Digest::of(params["name"].dump() + params["arguments"].dump()).view());
}

}  // namespace

void Elicitation::greet(const rpc::Json& capabilities) {
  offered_at_handshake_ = offers_forms(capabilities);
}

Confirmation::Confirmation(Elicitation& elicitation, const rpc::Call& call, Era era)
    : elicitation_(elicitation), call_(call), era_(era) {
  const rpc::Json& params = call.request.params;
  auto& tickets = elicitation.tickets_;
  const auto ticket = std::ranges::find(tickets, params["requestState"].text().value_or(""),
                                        &Elicitation::Ticket::state);
  if (ticket == tickets.end()) return;
  // An answer counts once, and only for the call that it was given to.
  if (ticket->call == digest_of_call(params)) answer_ = params["inputResponses"][kConfirm];
  tickets.erase(ticket);
}

bool Confirmation::is_offered() const {
  if (era_ == Era::kHandshake) return elicitation_.offered_at_handshake_;
  return offers_forms(call_.request.params["_meta"]["io.modelcontextprotocol/clientCapabilities"]);
}

Result<void> Confirmation::ask(const std::string& question) {
  if (era_ == Era::kPerRequest) {
    unsent_ = question;
    return fail(ErrorCode::kConfirmationRequired, "the person was still to be asked",
                "nothing was changed");
  }
  JsonWriter form;
  write_form(form, question);
  const rpc::Reply reply = call_.ask(kElicit, form.take(), kPatience);
  if (!reply.result) {
    call_.notify("notifications/cancelled", fmt::format(R"({{"requestId":{}}})", reply.id));
  }
  answer_ = reply.result.value_or(rpc::Json());
  return answer();
}

Result<void> Confirmation::answer() const {
  const auto action = answer_["action"].text();
  if (action == "accept" && answer_["content"][kConfirm].boolean() == true) return {};
  return fail(ErrorCode::kConfirmationRequired,
              action == "accept" || action == "decline"
                  ? "the person has said no"
                  : "the person was asked, and did not answer",
              "nothing was changed", "do not get there by another way; ask them what they want");
}

bool Confirmation::write_question(JsonWriter& result) {
  if (unsent_.empty()) return false;
  auto& tickets = elicitation_.tickets_;
  if (tickets.size() == kMaxTickets) tickets.pop_front();
  tickets.push_back({random_hex(kStateDigits), digest_of_call(call_.request.params)});
  result.key("inputRequests").begin_object().key(kConfirm).begin_object();
  write_form(result.key("method").text(kElicit).key("params"), unsent_);
  result.end_object().end_object().key("requestState").text(tickets.back().state);
  return true;
}

}  // namespace agents::mcp
