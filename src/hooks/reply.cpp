#include "hooks/reply.hpp"

#include "base/json_writer.hpp"

namespace agents::hooks {
namespace {

void write_for_cursor(JsonWriter& json, Phase phase, const std::string& to_model) {
  if (phase == Phase::kPrompt) json.key("continue").boolean(true);
  if (phase == Phase::kBefore) json.key("permission").text("allow");  // It takes silence as a no.
  if (to_model.empty()) return;
  json.key(phase == Phase::kStop ? "followup_message" : "additional_context").text(to_model);
}

void write_for_model(JsonWriter& json, const Event& event, const std::string& text) {
  if (event.client == Client::kOpenCode) {
    json.key("context").text(text);
  } else if (event.phase == Phase::kStop) {
    json.key("decision").text("block").key("reason").text(text);
  } else if (event.client == Client::kCopilot) {
    json.key("additionalContext").text(text);
  } else {
    json.key("hookSpecificOutput").begin_object().key("hookEventName").text(event.name);
    json.key("additionalContext").text(text).end_object();
  }
}

void write_for_person(JsonWriter& json, Client client, const std::string& text) {
  if (client == Client::kCopilot) json.key("type").text("progress");
  const bool is_plain = client == Client::kCopilot || client == Client::kOpenCode;
  json.key(is_plain ? "message" : "systemMessage").text(text);
}

}  // namespace

ToEach<bool> listeners_of(const Event& event, bool for_model) {
  const bool is_after = event.phase == Phase::kAfter;
  const bool goes_on = event.phase == Phase::kStop && event.can_continue;
  const bool is_in_turn = event.phase != Phase::kStop;
  switch (event.client) {
    case Client::kGemini: return {goes_on || (is_in_turn && event.phase != Phase::kBefore), true};
    case Client::kCopilot: {
      // A line for the person would be a second object, which not every Copilot reads.
      const bool model = for_model && (goes_on || is_after || event.phase == Phase::kPrompt);
      return {model, !model};
    }
    case Client::kCursor: return {goes_on || is_after, false};
    case Client::kOpenCode: return {is_after, true};
    default: return {goes_on || is_in_turn, true};
  }
}

Reply reply_with(const Event& event, const ToEach<std::string>& words) {
  JsonWriter json;
  json.begin_object();
  if (event.client == Client::kCursor) {
    write_for_cursor(json, event.phase, words.model);
  } else {
    if (words.model.empty() && words.person.empty()) return {};
    if (!words.model.empty()) write_for_model(json, event, words.model);
    if (!words.person.empty()) write_for_person(json, event.client, words.person);
  }
  return {.out = json.end_object().take() + "\n"};
}

Reply refusal(Client client, const std::string& reason) {
  JsonWriter json;
  json.begin_object();
  if (client == Client::kCursor) {
    json.key("permission").text("deny");
    json.key("agent_message").text(reason).key("user_message").text(reason);
  } else {
    json.key("decision").text("deny").key("reason").text(reason);
    json.key("permissionDecision").text("deny").key("permissionDecisionReason").text(reason);
  }
  return {.out = json.end_object().take() + "\n", .err = reason + "\n", .status = 2};
}

}  // namespace agents::hooks
