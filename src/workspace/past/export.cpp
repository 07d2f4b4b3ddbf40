// A recorded state as files that need nothing of agents.

#include "handlers/s3/export.hpp"

#include <algorithm>
#include <cstdio>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/os/temporary_folder.hpp"
#include "base/text.hpp"
#include "engines/engine.hpp"
#include "store/scratch_store.hpp"
#include "tree/entry.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/past/when.hpp"
#include "workspace/pulled/adoption.hpp"
#include "workspace/restore/part.hpp"

namespace agents {
namespace workspace {
namespace {

using Warnings = std::vector<std::string>;

// An export replaces data without a checkpoint, so only a plain file, and only when asked to.
Result<void> check_target(const UnitOfWork& unit, const fs::path& path, bool overwrite) {
  if (unit.home().owns(path)) return fail(ErrorCode::kInvalidArgument, "it is in the state folder");
  for (const engines::Engine* engine : engines::all()) {
    if (engine->file_format() == nullptr) continue;
    for (const std::string_view ending : engine->file_format()->sidecars()) {
      const std::string sidecar = path.native() + std::string(ending);
      if (!TRY(examine(sidecar))) continue;
      return fail(ErrorCode::kBusy, quote(sidecar) + " is there",
                  "a database of that name is open, or was not closed", "choose another path");
    }
  }
  const std::optional<Stat> there = TRY(examine(path));
  if (!there) return {};
  if (S_ISDIR(there->st_mode)) {
    if (TRY(TRY(open_folder(path)).list()).empty()) return {};
    return fail(ErrorCode::kAlreadyExists, "it is a folder that is not empty", {},
                "choose a new path");
  }
  if (!overwrite || !S_ISREG(there->st_mode)) {
    return fail(ErrorCode::kAlreadyExists, "it exists", {},
                "choose a new path" + on_command_line("or add --overwrite to replace a file"));
  }
  for (const ResourceRecord& record : unit.registered()) {
    const auto own = record.fields.find("path");
    const bool is_there = own != record.fields.end() && resolve_links(own->second.text) == path;
    if (!is_there && record.location != path) continue;
    return fail(ErrorCode::kConflict, "it is the resource " + quote(record.name), {},
                next_step(Action::kLog, "roll that back, which can be undone; see", record.name));
  }
  return {};
}

Result<void> restore_as(UnitOfWork& unit, std::string type, const catalog::Member& member,
                        const fs::path& path, const Job& job) {
  const ResourceRecord record{
      {.name = member.name, .type = std::move(type), .fields = {{"path", {path}}}}};
  TRY(restore_without_journal(TRY(unit.bind_wherever(record)), member.manifest, nullptr, job));
  return {};
}

Result<void> write_script(const UnitOfWork& unit, const PastState& past, const fs::path& path,
                          const Job& job) {
  const catalog::Member& member = past.member;
  const BoundResource detached = TRY(unit.bind_detached(member));
  auto* checkpoints = TRY(detached.require<Checkpointable>("exports"));
  const File file = TRY(File::open(path, O_WRONLY | O_CREAT | O_EXCL));
  Merge from_nothing{.patches = {{std::nullopt, member.manifest}}};
  const auto write = [&](const ByteSink& sink) {
    return checkpoints->write_sql(from_nothing, sink, job);
  };
  const ByteSink to_file = std::bind_front(&File::write, &file);
  TRY(past.is_pulled ? engines::write_guarded_script(member.manifest.format, write, to_file)
                     : write(to_file));
  return file.sync();
}

Result<Warnings> write_state(UnitOfWork& unit, const PastState& past, const fs::path& path,
                             const Job& job) {
  const catalog::Member& member = past.member;
  const std::string& format = member.manifest.format;
  const std::string kind = format.substr(0, format.find('/'));
  const engines::Engine* engine = engines::find_engine(kind);
  if (kind == "s3") return s3::export_objects(member.manifest, path, job);
  if (kind == "tree") {
    const bool is_folder = tree::is_folder(TRY(tree::load_tree(member.manifest, job.store)).top());
    TRY(restore_as(unit, is_folder ? "directory" : "file", member, path, job));
  } else if (engine != nullptr && engine->file_format() != nullptr) {
    TRY(restore_as(unit, kind, member, path, job));
  } else {
    TRY(write_script(unit, past, path, job));
  }
  return {};
}

// It is written beside its place, so that a failure leaves nothing that looks like an export.
Result<Warnings> export_member(UnitOfWork& unit, PastState past, const fs::path& path,
                               bool overwrite, const Context& context) {
  catalog::Member& member = past.member;
  Scope scope = member.scope;
  scope.exact_git = true;
  store::Store& store = *TRY(unit.store(context));
  store::ScratchStore scratch(unit.home().scratch(), &store);
  const Job job{scratch, scope, context};
  TRY(check_target(unit, path, overwrite));
  Warnings warnings;
  if (past.is_pulled) {
    // Objects become files, so their keys are judged as paths.
    const bool fits = member.handler != "cloud.s3";
    warnings =
        TRY(adopt(unit, member, {.purpose = AdoptionTerms::Purpose::kWriting, .fits = fits}, job));
  }
  if (member.manifest.condition == Condition::kAbsent) {
    return fail(ErrorCode::kNotFound, "it did not exist then", {},
                see(Action::kLog, shell_word(member.name)));
  }
  TRY(make_folders(path.parent_path()));
  const TemporaryFolder draft = TRY(TemporaryFolder::create(path.parent_path()));
  context.begin("Exporting " + member.name, member.manifest.size);
  std::ranges::move(TRY(write_state(unit, past, draft.path() / path.filename(), job)),
                    std::back_inserter(warnings));
  TRY(check_target(unit, path, overwrite));
  for (const std::string& name : TRY(TRY(open_folder(draft.path())).list())) {
    const fs::path place = path.parent_path() / name;
    if (!name.starts_with(path.filename().native())) continue;
    if (std::rename((draft.path() / name).c_str(), place.c_str()) != 0) {
      return cannot("create", place.native());
    }
  }
  TRY(TRY(open_folder(path.parent_path())).sync());
  std::ranges::copy(member.manifest.not_covered, std::back_inserter(warnings));
  for (const auto& patterns : member.scope.excludes) {
    warnings.push_back("what was excluded is not there: " + join(patterns, ", "));
  }
  for (const std::string& inner : member.scope.left_out) {
    const fs::path place = member.location / fs::path(inner);
    if (place == unit.home().root()) continue;
    warnings.push_back(quote(inner) + " is left out, as " + reason_to_spare(unit, place));
  }
  return warnings;
}

}  // namespace
}  // namespace workspace

Result<ExportResult> Workspace::export_to(std::string_view resource, std::string_view when,
                                          const fs::path& path, const ExportOptions& options,
                                          const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<ExportResult> {
    TRY(unit.require_full_access());
    TRY(unit.store(context));
    const workspace::PastState past = TRY(find_past(unit, resource, when));
    ExportResult result{past.moment, past.member.name};
    result.path = TRY(resolve_links(TRY(absolute_path(path.native()))));
    if (!result.path.has_filename()) result.path = result.path.parent_path();
    result.warnings = TRY(
        retitled(workspace::export_member(unit, past, result.path, options.overwrite, context),
                 "cannot export " + quote(result.resource) + " to " + quote(result.path.native())));
    return result;
  });
}

}  // namespace agents
