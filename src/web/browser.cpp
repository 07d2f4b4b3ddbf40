#include "web/browser.hpp"

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/os/subprocess.hpp"
#include "base/text.hpp"
#include "output/html/markup.hpp"

namespace agents::web {
namespace {

// The shell ends at once, and leaves a browser that outlives this program and its Ctrl-C.
constexpr const char* kStartAndLeave =
    R"(command -v "$0" || exit; $(command -v setsid) "$0" "$1" </dev/null >/dev/null 2>&1 &)";

Result<std::string> browser_program() {
  const auto variable = [](const char* name) { return environment_variable(name).value_or(""); };
  const std::string chosen = variable("BROWSER");
  if (!chosen.empty()) return chosen.substr(0, chosen.find(':'));
  if (!variable("DISPLAY").empty() || !variable("WAYLAND_DISPLAY").empty()) return "xdg-open";
  return fail(ErrorCode::kNotFound, "there is no desktop here");
}

}  // namespace

Result<TemporaryFolder> open_in_browser(std::string_view url, const Context& context) {
  const std::string program = TRY(browser_program());
  TemporaryFolder folder = TRY(TemporaryFolder::create({}));
  const fs::path file = folder.path() / "open.html";
  const std::string page =
      output::html::markup(
          "<!doctype html>\n<meta charset=utf-8>\n<title>agents</title>\n"
          "<meta http-equiv=refresh content=\"0; url={0}\">\n<a href=\"{0}\">Open the page</a>\n",
          url)
          .source();
  TRY(TRY(File::open(file, O_WRONLY | O_CREAT | O_EXCL)).write(page));
  const Program start{.arguments = {"/bin/sh", "-c", kStartAndLeave, program, file.native()}};
  if (TRY(run_program(start, context)).status == 0) return folder;
  return fail(ErrorCode::kNotFound, "there is no program " + quote(program));
}

}  // namespace agents::web
