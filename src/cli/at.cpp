#include "cli/at.hpp"

#include <fmt/core.h>

#include "cli/shared_options.hpp"
#include "output/times.hpp"

namespace agents::cli {

Option at_option() {
  return {"at", "WHEN", "As it was at a checkpoint, before a step, at a time, or 2h ago"};
}

Result<ResourceHandle> as_asked(Invocation& call, std::string_view name) {
  if (TRY(filled_values(call.arguments, "at")).empty()) return call.workspace.resource(name);
  ResourceHandle past = TRY(call.workspace.resource_at(name, call.arguments.value("at")));
  if (const auto& moment = past.moment(); moment && !call.console.json()) {
    call.console.say(fmt::format("{} at checkpoint {} ({})",
                                 moment->member.empty() ? past.name() : moment->member,
                                 moment->checkpoint_id, output::local_time(moment->created)));
  }
  return past;
}

void write_at(JsonWriter& json, const std::optional<Moment>& moment) {
  if (!moment) return;
  json.key("at").begin_object().key("checkpoint_id").text(moment->checkpoint_id);
  if (!moment->member.empty()) json.key("member").text(moment->member);
  json.key("created").text(output::utc_time(moment->created)).end_object();
}

}  // namespace agents::cli
