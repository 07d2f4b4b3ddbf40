#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "output/diagnoses.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> doctor(Invocation& call) {
  const std::vector<Diagnosis> diagnoses =
      TRY(call.workspace.doctor(selector_of(call), call.context));
  const auto failing = std::ranges::count(diagnoses, false, &Diagnosis::restorable);
  if (call.console.json()) {
    call.console.print_json(
        fmt::format("{} of {} can be restored", std::ssize(diagnoses) - failing,
                    count_of(diagnoses.size(), "resource")),
        [&](JsonWriter& json) { json.key("resources").array(diagnoses, output::write_diagnosis); },
        failing == 0);
  } else if (diagnoses.empty()) {
    call.console.say("There are no resources. Add one with: agents resource add TYPE NAME");
  } else {
    call.console.print(output::render_diagnoses(diagnoses, call.console.style()));
  }
  return failing == 0 ? ExitStatus::kDone : ExitStatus::kFailed;
}

}  // namespace

std::vector<Command> doctor_commands() {
  return {{.name = "doctor",
           .operands = "[SELECTOR]",
           .summary = "Say whether a checkpoint and a rollback will work",
           .details = "Names what would not come back, and how to mend it. It changes nothing, and "
                      "exits with 1\n"
                      "if a resource is not restorable.",
           .examples = {"agents doctor", "agents doctor shop/db --json"},
           .run = doctor}};
}

}  // namespace agents::cli
