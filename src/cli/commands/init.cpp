#include "output/init.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agents/project.hpp"
#include "base/text.hpp"
#include "cli/commands/commands.hpp"
#include "cli/shared_options.hpp"
#include "output/diagnoses.hpp"

namespace agents::cli {
namespace {

Result<InitOptions> init_options(const Arguments& arguments) {
  InitOptions options{.mcp = arguments.has("mcp"), .remove = arguments.has("remove")};
  for (const char* other : {"name", "mcp", "allow-host", "trust"}) {
    if (options.remove && arguments.has(other)) {
      return fail(ErrorCode::kUsage, fmt::format("give either --remove or --{}", other));
    }
  }
  options.name = join(TRY(filled_values(arguments, "name")), "");
  options.allowed_hosts = TRY(filled_values(arguments, "allow-host"));
  options.trusted_resources = TRY(filled_values(arguments, "trust"));
  if (!arguments.has("client")) return options;
  std::set<std::string> clients;
  for (const std::string& client : TRY(filled_values(arguments, "client")))
    clients.insert(to_lower(client));
  clients.erase("none");
  options.clients.emplace(clients.begin(), clients.end());
  return options;
}

// A yes goes into the options.
bool ask_for(const Consent& consent, const std::string& resource, Console& console,
             InitOptions& options) {
  const bool is_host = consent.kind == Consent::Kind::kHost;
  console.say(resource + ": " + consent.reason + ".");
  if (!console.confirm(is_host ? "Connect to " + consent.subject + "?" : "Allow that?"))
    return false;
  (is_host ? options.allowed_hosts : options.trusted_resources).push_back(consent.subject);
  return true;
}

// Asks for each yes that a resource needs of its own, until no answer brings up another.
Result<InitPlan> with_consents(Invocation& call, InitPlan plan) {
  std::set<std::pair<Consent::Kind, std::string>> asked;
  for (;;) {
    InitOptions options = plan.options;
    bool agreed = false;
    for (const PlannedResource& resource : plan.resources) {
      for (const Consent& consent : resource.consents) {
        if (!asked.emplace(consent.kind, consent.subject).second) continue;
        agreed = ask_for(consent, resource.name, call.console, options) || agreed;
        TRY(call.context.check());
      }
    }
    if (!agreed) return plan;
    plan = TRY(plan_init(call.workspace, options));
  }
}

std::string outcome_of_init(const InitPlan& plan, const InitResult& result) {
  if (plan.options.remove) {
    if (!plan.changes) return "There was nothing to remove.";
    return plan.options.clients ? "Removed the hooks of " + join(plan.clients, ", ") + "."
                                : plan.name + " is no longer guarded.";
  }
  std::string text = plan.name + (plan.changes ? " is set up" : " was set up already");
  if (!plan.clients.empty()) text += ", with hooks for " + join(plan.clients, ", ");
  if (!result.ready) text += ", but cannot be checkpointed yet";
  return text +
         (result.checkpoint_id.empty() ? "." : ". Took checkpoint " + result.checkpoint_id + ".");
}

Result<ExitStatus> conclude_init(Console& console, const InitPlan& plan, const InitResult& result) {
  const std::string outcome = outcome_of_init(plan, result);
  if (!console.json() && !result.diagnoses.empty()) {
    console.print("\n" + output::render_diagnoses(result.diagnoses, console.style()));
  }
  for (const std::string& warning : result.warnings) console.warn(warning);
  if (console.json()) {
    const auto add_members = [&](JsonWriter& json) {
      output::write_members(json.key("dry_run").boolean(false), plan);
      output::write_members(json, result);
    };
    console.print_json(outcome, add_members, result.ready);
  } else {
    console.say(outcome);
    console.print(output::render_steps_for_person(result, console.style()));
  }
  return result.ready ? ExitStatus::kDone : ExitStatus::kFailed;
}

Result<ExitStatus> init(Invocation& call) {
  Console& console = call.console;
  InitPlan plan = TRY(plan_init(call.workspace, TRY(init_options(call.arguments))));
  if (call.arguments.has("dry-run")) {
    console.present(
        "Nothing was changed.", output::render_plan(plan, console.style()),
        [&](JsonWriter& json) { output::write_members(json.key("dry_run").boolean(true), plan); });
    if (!console.json()) console.say("This was a dry run; nothing was changed.");
    return ExitStatus::kDone;
  }
  const bool asks = !call.arguments.has("yes") && console.is_interactive();
  if (asks) {
    plan = TRY(with_consents(call, std::move(plan)));
    console.show(output::render_plan(plan, console.message_style()));
  } else if (!console.json()) {
    console.print(output::render_plan(plan, console.style()));
  }
  if (plan.changes && !call.arguments.has("yes")) {
    if (!asks) {
      return fail(ErrorCode::kConfirmationRequired, "the plan needs a yes",
                  "there is no terminal to ask on; nothing was changed", "to apply it, add --yes");
    }
    if (!console.confirm("Go ahead?")) return fail(ErrorCode::kCancelled, "nothing was changed");
  }
  return conclude_init(console, plan, TRY(apply_init(call.workspace, plan, call.context)));
}

}  // namespace

std::vector<Command> init_commands() {
  return {
      {.name = "init",
       .summary =
           "Guard the project in this folder: find its databases, and hook its coding agents",
       .details =
           "It shows a plan, and asks. Then it writes agents.yaml, or applies the one that is "
           "there,\n"
           "installs the hooks, runs `doctor` and takes the first checkpoint. It runs none of the\n"
           "project's code. A resource on another machine, or one that runs a program or reaches\n"
           "outside the project, is skipped unless it gets a yes of its own.",
       .examples = {"agents init", "agents init --client claude --mcp --yes",
                    "agents init --yes --allow-host db.example.com", "agents init --remove"},
       .options =
           {{"name", "NAMESPACE", "The project's name on this machine"},
            {"client", "CLIENT", "Hook this coding agent, in place of those found; or none", '\0',
             true},
            {"mcp", "", "Also register the MCP server with the coding agents"},
            {"allow-host", "HOST", "Agree to connect to this other machine", '\0', true},
            {"trust", "RESOURCE", "Let it run its program, or reach outside the project", '\0',
             true},
            {"dry-run", "", "Only show the plan"},
            {"remove", "",
             "Take out the hooks and unregister the resources; with --client, only its hooks"},
            {"yes", "", "Do not ask, and skip whatever needs a yes of its own", 'y'}},
       .run = init}};
}

}  // namespace agents::cli
