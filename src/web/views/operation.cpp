#include "web/views/operation.hpp"

#include "base/hash.hpp"
#include "base/text.hpp"
#include "output/changes.hpp"
#include "output/conflicts.hpp"
#include "output/steps.hpp"
#include "web/views/sandboxes.hpp"

namespace agents::web {
namespace {

// Far more than a preview shows, so that its digest notices a change among the others.
constexpr DiffLimits kRehearsedDetail = {.max_rows = 10'000};

Result<RevertOptions> revert_options_in(const Visit& visit) {
  RevertOptions options{.resources = TRY(visit.selectors())};
  options.selection = {.tables = visit.url.values("table"), .paths = visit.url.values("path")};
  options.on_conflict = choice_in(visit.url);
  return options;
}

std::string revert_subject(const Url& url) {
  const std::string session = url.value("session");
  std::string subject =
      session.empty() ? output::named_steps(url.values("step")) : "session " + session;
  if (!url.value("path").empty()) subject = url.value("path") + " in " + subject;
  if (!url.value("table").empty()) subject = "table " + url.value("table") + " in " + subject;
  return subject;
}

Result<Rehearsal> rehearse_revert(const Visit& visit) {
  RevertOptions options = TRY(revert_options_in(visit));
  options.dry_run = true;
  options.limits = kRehearsedDetail;
  const std::string session = visit.url.value("session");
  auto result = session.empty()
                    ? visit.workspace().revert(visit.url.values("step"), options, visit.context)
                    : visit.workspace().revert_session(session, options, visit.context);
  if (!result && !result.error().conflicts) return Failure(result.error());
  if (!result) {
    Rehearsal stopped{.subject = revert_subject(visit.url), .conflicts = *result.error().conflicts};
    stopped.conflicts.blocking = true;
    stopped.steps = visit.url.values("step");
    return stopped;
  }
  return Rehearsal{revert_subject(visit.url), std::move(result->preview),
                   std::move(result->conflicts), std::move(result->warnings),
                   std::move(result->reverted)};
}

Result<Rehearsal> rehearse_commit(const Visit& visit) {
  const SandboxInfo sandbox = TRY(chosen_sandbox(visit));
  CommitResult result = TRY(visit.workspace().commit_sandbox(
      sandbox.name,
      {.dry_run = true, .limits = kRehearsedDetail, .on_conflict = choice_in(visit.url)},
      visit.context));
  result.changes.resource = result.original;
  return Rehearsal{sandbox.name + " to " + result.original,
                   {.resources = {std::move(result.changes)}},
                   std::move(result.conflicts),
                   std::move(result.warnings)};
}

// A sandbox that cannot be read any more can still be discarded.
Result<Rehearsal> rehearse_discard(const Visit& visit) {
  Rehearsal rehearsal{.subject = TRY(chosen_sandbox(visit)).name};
  auto changes = visit.workspace().diff_sandbox(rehearsal.subject, kRehearsedDetail, visit.context);
  if (changes) {
    rehearsal.changes = std::move(*changes);
  } else {
    rehearsal.warnings = {"what it holds is not known: " + changes.error().message};
  }
  return rehearsal;
}

// It goes by the rehearsal's steps, since a session may have more by now.
Result<Notice> revert_as(const Visit& visit, const Rehearsal& rehearsal) {
  RevertOptions options = TRY(revert_options_in(visit));
  options.allow_remote = true;
  const auto& steps = rehearsal.steps.empty() ? visit.url.values("step") : rehearsal.steps;
  RollbackResult result = TRY(visit.workspace().revert(steps, options, visit.context));
  if (result.restored.empty()) return Notice{"Nothing has changed.", std::move(result.warnings)};
  return Notice{"Reverted " + rehearsal.subject + ".", std::move(result.warnings), result.step_id};
}

}  // namespace

std::string Rehearsal::digest() const {
  JsonWriter json;
  json.begin_object().key("steps").texts(steps);
  output::write_members(json, changes);
  output::write_members(json, conflicts);
  return to_hex(Digest::of(json.end_object().take()).view());
}

OnConflict choice_in(const Url& url) {
  const std::string choice = url.value("choice");
  if (choice == "skip") return OnConflict::kSkip;
  return choice == "overwrite" ? OnConflict::kOverwrite : OnConflict::kStop;
}

Result<Rehearsal> rehearse(const Visit& visit) {
  const std::string& path = visit.url.path();
  if (path == "/revert") return rehearse_revert(visit);
  if (path == "/commit") return rehearse_commit(visit);
  if (path == "/discard") return rehearse_discard(visit);
  return fail(ErrorCode::kNotFound, "there is no such operation");
}

Result<Notice> carry_out(const Visit& visit, const Rehearsal& rehearsal) {
  if (visit.url.path() == "/revert") return revert_as(visit, rehearsal);
  const std::string sandbox = visit.url.value("sandbox");
  if (visit.url.path() == "/discard") {
    TRY(visit.workspace().discard_sandbox(sandbox, visit.context));
    return Notice{"Discarded " + sandbox + "."};
  }
  CommitResult result = TRY(visit.workspace().commit_sandbox(
      sandbox, {.allow_remote = true, .on_conflict = choice_in(visit.url)}, visit.context));
  return Notice{"Committed " + rehearsal.subject + ".", std::move(result.warnings), result.step_id};
}

}  // namespace agents::web
