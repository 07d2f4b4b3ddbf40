#include <cstdint>
#include <optional>

#include "cli/commands/commands.hpp"
#include "cli/invocation.hpp"
#include "cli/shared_options.hpp"
#include "web/browser.hpp"
#include "web/server.hpp"

namespace agents::cli {
namespace {

Result<ExitStatus> serve_page(Invocation& call) {
  const std::uint64_t port = TRY(call.arguments.count("port")).value_or(0);
  if (port > UINT16_MAX) return fail(ErrorCode::kUsage, "--port must be at most 65535");
  Console& console = call.console;
  std::optional<TemporaryFolder> opener;
  const auto announce = [&](const std::string& url) -> Result<void> {
    console.present("The page is ready.", url + "\n",
                    [&](JsonWriter& json) { json.key("url").text(url); });
    console.flush();
    TRY(console.status());
    if (!call.arguments.has("no-open")) {
      if (auto opened = web::open_in_browser(url, call.context)) {
        opener.emplace(std::move(*opened));
      } else {
        console.say("Open that address in a browser yourself: " + opened.error().message + ".");
      }
    }
    console.say("Keep the address to yourself: it can change your data. End with Ctrl-C.");
    return {};
  };
  TRY(web::serve(call.workspace,
                 {.selector = selector_of(call),
                  .port = static_cast<std::uint16_t>(port),
                  .on_ready = announce},
                 call.context.stop_token()));
  return ExitStatus::kDone;
}

}  // namespace

std::vector<Command> ui_commands() {
  return {{.name = "ui",
           .operands = "[SELECTOR]",
           .summary = "Review, compare and revert steps in a browser",
           .details =
               "It serves one page to this machine alone, prints its address and opens it. The\n"
               "address holds a token, which is new each time. It runs until you press Ctrl-C.",
           .examples = {"agents ui", "agents ui shop --port 8420 --no-open"},
           .options = {{"port", "N", "Listen on this port (default: any free one)"},
                       {"no-open", "", "Only print the address"}},
           .run = serve_page}};
}

}  // namespace agents::cli
