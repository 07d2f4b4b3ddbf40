#include "hooks/hook.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>
#include <tuple>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "hooks/notebook.hpp"
#include "hooks/shell_text.hpp"
#include "output/verdicts.hpp"
#include "project/clients/hook_check.hpp"
#include "project/file/project_file.hpp"
#include "project/upkeep.hpp"

namespace agents::hooks {
namespace {

// For work to notice that its time is up.
constexpr std::chrono::seconds kGrace{5};
constexpr std::chrono::milliseconds kTimeoutForOwnCalls = std::chrono::seconds(30);

// The user's hook fires in every folder, and so keeps its troubles to projects.
bool may_complain(const HookOptions& options, const std::vector<fs::path>& folders) {
  return options.level == HookLevel::kProject || project::described_root(folders);
}

// Copilot and Cursor run Claude Code's hooks beside their own.
bool is_left_to_own_hook(const Event& event, const HookOptions& options) {
  if (event.client == options.client) return false;
  const std::string variable =
      event.client == Client::kCopilot ? "COPILOT_PROJECT_DIR" : "CURSOR_PROJECT_DIR";
  std::optional<fs::path> root = environment_variable(variable);
  if (!root) root = project::described_root(event.folders);
  return root && project::has_own_hooks(event.client, *root);
}

std::string explained(std::string headline, const Error& error) {
  headline += "\nerror: " + error.message;
  if (!error.cause.empty()) headline += "\ncause: " + error.cause;
  if (!error.hint.empty()) headline += "\nhint: " + error.hint;
  return printable(headline, Layout::kKeepLinesAndTabs);
}

// It is the way to mend things, so it is neither blocked nor kept waiting.
bool calls_only_us(const Event& event) {
  return event.call && event.call->kind == ToolCall::Kind::kCommand &&
         is_plain_agents_call(event.call->command);
}

bool must_block(const Event& event) {
  return event.phase == Phase::kBefore && !calls_only_us(event);
}

Reply block(Client client, const Error& error) {
  return refusal(client, explained("Blocked by agents: no checkpoint was taken.", error) +
                             "\nTell the user. A command that is only one call of agents, such as "
                             "`agents doctor`, is not blocked.");
}

// A warning is not worth another turn of the model.
void add_warning(const Event& event, const std::string& text, ToEach<Notes>& notes) {
  notes.person.push_back("agents: " + printable(text, Layout::kKeepLinesAndTabs));
  if (event.phase != Phase::kStop) notes.model.push_back(notes.person.back());
}

void add_failure(const Event& event, const Error& error, ToEach<Notes>& notes) {
  add_warning(event, explained("The project is not guarded just now. Tell the user.", error),
              notes);
}

void add_report(const Event& event, const CallReport& report, ToEach<Notes>& notes) {
  for (const Verdict& verdict : report.verdicts) {
    const std::string text = printable(output::render_verdict(verdict), Layout::kKeepLinesAndTabs);
    notes.person.push_back("agents: " + text);
    notes.model.push_back(notes.person.back());
  }
  for (const std::string& line : report.unguarded) add_warning(event, line, notes);
}

Result<std::vector<ProjectRecord>> projects_of(const Workspace& workspace, const Event& event) {
  std::vector<ProjectRecord> projects;
  for (const fs::path& folder : event.folders) {
    // A folder that cannot be resolved must not hide the project of another.
    if (!resolve_links(folder)) continue;
    std::optional<ProjectRecord> found = TRY(workspace.project_at(folder));
    if (found && std::ranges::count(projects, found->root, &ProjectRecord::root) == 0) {
      projects.push_back(std::move(*found));
    }
  }
  return projects;
}

// The time is shown to the minute, and writing it takes a commit of its own.
void note_client(const Workspace& workspace, const ProjectRecord& project, Client client) {
  const std::string name(project::description_of(client).name);
  const auto known = project.clients.find(name);
  const auto fired = known == project.clients.end() ? std::nullopt : known->second;
  const auto now = std::chrono::system_clock::now();
  if (fired && std::chrono::abs(now - *fired) < std::chrono::minutes(1)) return;
  std::ignore = workspace.note_hook(project.root, name);
}

Result<CallReport> record(const Workspace& workspace, const std::string& name, const Event& event,
                          const Context& context) {
  if (event.phase == Phase::kPrompt) return workspace.begin_turn(name, event.prompt, context);
  if (!event.call) return workspace.end_turn(name, context);
  if (event.phase != Phase::kBefore) return workspace.end_call(name, *event.call, context);
  if (event.replaced_call.empty()) return workspace.begin_call(name, *event.call, context);
  ToolCall replaced = *event.call;
  replaced.id = event.replaced_call;
  CallReport report = TRY(workspace.end_call(name, replaced, context));
  report.unguarded = TRY(workspace.begin_call(name, *event.call, context)).unguarded;
  return report;
}

Result<Reply> handle(const Event& event, std::string_view text, const HookOptions& options,
                     const Context& context) {
  const Workspace workspace = TRY(Workspace::open(options.workspace)).in_session(event.session);
  const std::vector<ProjectRecord> projects = TRY(projects_of(workspace, event));
  const auto unguarded = projects.empty() ? project::described_root(event.folders) : std::nullopt;
  if (projects.empty() && !unguarded) return reply_with(event);
  const Notebook notebook(workspace.home());
  if (notebook.is_repeat(text, options.level)) return reply_with(event);

  ToEach<Notes> notes;
  if (unguarded && (event.phase == Phase::kPrompt || event.phase == Phase::kBefore)) {
    add_warning(event,
                fmt::format("Nothing is guarded: {} has an agents.yaml, but is no project of the "
                            "state folder {}. The user has to run `agents init` there, or start "
                            "this client with the right AGENTS_HOME.",
                            quote(unguarded->native()), quote(workspace.home().native())),
                notes);
  }
  for (const ProjectRecord& project : projects) {
    note_client(workspace, project, event.client);
    const Result<CallReport> report = record(workspace, project.name, event, context);
    if (!report && (must_block(event) || !context.check())) return Failure(report.error());
    if (report) add_report(event, *report, notes);
    if (!report) add_failure(event, report.error(), notes);
    if (event.phase != Phase::kBefore) project::thin_in_background(workspace, project);
  }
  return reply_with(event, notebook.pass_on(event, std::move(notes)));
}

// The thread has copies of all that it needs, since it may outlast this call.
Result<Reply> handle_in_time(const Event& event, const std::string& text,
                             const HookOptions& options, const std::stop_token& interrupt) {
  std::stop_source stop;
  const std::stop_callback forward(interrupt, [&] { stop.request_stop(); });
  std::packaged_task work([event, text, options, token = stop.get_token()] {
    return without_exceptions([&] { return handle(event, text, options, token); });
  });
  std::future<Result<Reply>> outcome = work.get_future();
  std::thread(std::move(work)).detach();
  const auto timeout =
      calls_only_us(event) ? std::min(options.timeout, kTimeoutForOwnCalls) : options.timeout;
  if (outcome.wait_for(timeout) == std::future_status::ready) return outcome.get();
  stop.request_stop();
  if (outcome.wait_for(kGrace) == std::future_status::ready) {
    if (Result<Reply> late = outcome.get()) return late;
  }
  return fail(ErrorCode::kTimeout, "the checkpoint took too long",
              fmt::format("it had not ended after {:g} seconds",
                          std::chrono::duration<double>(timeout).count()),
              "see whether `agents checkpoint` waits for a lock, or exclude what is large");
}

}  // namespace

Reply answer_event(const std::string& text, const HookOptions& options,
                   const std::stop_token& stop) {
  const Result<Event> event = without_exceptions([&] { return parse_event(options.client, text); });
  if (!event) {
    std::error_code gone;
    return may_complain(options, {fs::current_path(gone)}) ? block(options.client, event.error())
                                                           : Reply();
  }
  const bool is_of_turn = event->phase == Phase::kPrompt || event->phase == Phase::kStop;
  if ((!is_of_turn && !event->call) || is_left_to_own_hook(*event, options)) {
    return reply_with(*event);
  }
  const Result<Reply> reply =
      without_exceptions([&] { return handle_in_time(*event, text, options, stop); });
  if (reply) return *reply;
  if (!may_complain(options, event->folders)) return reply_with(*event);
  if (must_block(*event)) return block(event->client, reply.error());
  ToEach<Notes> notes;
  add_failure(*event, reply.error(), notes);
  return reply_with(*event, words_for(*event, notes));
}

}  // namespace agents::hooks
