#include "project/init/first_look.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/findings.hpp"
#include "base/os/paths.hpp"
#include "base/patterns.hpp"
#include "base/text.hpp"
#include "project/file/inside.hpp"
#include "tree/filter.hpp"

namespace agents::project {
namespace {

constexpr std::size_t kMostSearched = 200'000;

std::string without_schema(const std::string& table) {
  return table.substr(table.find('.') + 1);
}

// True in doubt.
bool names_a_path(const fs::path& folder, const std::string& pattern) {
  const tree::Filter filter(Scope{.excludes = {{pattern}}});
  if (is_there(folder / fs::path(pattern).relative_path())) return true;
  std::error_code error;
  std::size_t seen = 0;
  for (fs::recursive_directory_iterator
           at(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && at != end && ++seen < kMostSearched; at.increment(error)) {
    std::error_code ignored;
    if (filter.leaves_out(at->path().lexically_relative(folder).native(),
                          at->is_directory(ignored)))
      return true;
  }
  return error || seen >= kMostSearched;
}

// A guard on a misspelt name would guard nothing.
void check_protected(const ResourceHandle& resource, const Registration& registration,
                     InitResult& result, const Context& context) {
  const PlannedResource& planned = registration.planned;
  if (planned.guard.protect.empty()) return;
  const auto children = resource.list_children("", context);
  if (!children) return;
  const fs::path place = registration.preview.location.value_or(Location()).path;
  std::error_code ignored;
  const bool is_folder = fs::is_directory(place, ignored);
  for (const std::string& pattern : planned.guard.protect) {
    const auto names_it = [&](const std::string& child) {
      return glob_matches(pattern, child) || glob_matches(pattern, without_schema(child)) ||
             glob_matches(pattern, "public." + child);
    };
    if (pattern == "*" ||
        (is_folder ? names_a_path(place, pattern) : std::ranges::any_of(*children, names_it)))
      continue;
    result.warnings.push_back(
        fmt::format("{}: `protect` names '{}', which it does not have; {}", planned.name, pattern,
                    did_you_mean(pattern, *children, "check the spelling in agents.yaml")));
  }
}

void note_problem(const Registration& registration, InitResult& result) {
  const auto& [planned, wanted, preview] = registration;
  const bool is_left_out = planned.action == PlannedResource::Action::kLeaveOut;
  std::string fix = planned.fix.empty() ? "correct agents.yaml" : planned.fix;
  if (planned.consents.empty()) fix += ", and run `agents init` again";
  result.steps_for_person.push_back(fmt::format(
      "{} {}: {}; {}", planned.name, is_left_out ? "is not guarded" : "stays as it was registered",
      planned.problem, fix));
  // What is registered refers to the same variables, and so cannot be used either.
  if (!is_left_out && !planned.read_only && (preview.problem || !preview.moved_from.empty()))
    result.ready = false;
}

// Says whether a checkpoint can hold it now.
bool is_reachable(const ResourceHandle& resource, InitResult& result, const Context& context) {
  const auto reached = resource.test(context);
  if (reached) return true;
  const std::string& name = resource.name();
  if (advises(reached.error(), Action::kStartServer)) {
    result.steps_for_person.push_back(
        fmt::format("Start the server of {}. It is guarded from then on.", name));
  } else if (reached.error().code == ErrorCode::kNotFound) {
    result.steps_for_person.push_back(
        fmt::format("Create {}, which does not exist yet. It is guarded from then on.", name));
  } else {
    result.ready = false;
    result.steps_for_person.push_back(
        fmt::format("Mend {}, or take it out of agents.yaml, and run `agents init` again. Until "
                    "then, hooks block the coding agent.",
                    name));
  }
  return false;
}

void checkpoint_all(const Workspace& workspace, const std::vector<std::string>& names,
                    InitResult& result, const Context& context) {
  const auto taken = workspace.checkpoint(names, {.message = "agents init"}, context);
  if (taken) {
    result.checkpoint_id = taken->checkpoint_id;
    // The doctor has said the rest.
    for (const std::string& warning : taken->warnings) {
      const auto says_it = [&](const Finding& finding) {
        return contains(warning, finding.problem);
      };
      if (std::ranges::none_of(result.diagnoses, [&](const Diagnosis& each) {
            return std::ranges::any_of(each.findings, says_it);
          })) {
        result.warnings.push_back(warning);
      }
    }
  } else if (taken.error().code != ErrorCode::kUnsupported &&
             taken.error().code != ErrorCode::kReadOnly) {
    result.ready = false;
    result.warnings.push_back(as_warning("no checkpoint was taken", as_finding(taken.error())));
  }
}

}  // namespace

Result<void> take_first_look(const Workspace& workspace, const Work& work, InitResult& result,
                             const Context& context) {
  const TypeRegistryMap types = TRY(workspace.types());
  std::vector<std::string> reachable;
  bool is_due = false;
  for (const Registration& registration : work.registrations) {
    const PlannedResource& planned = registration.planned;
    if (!planned.problem.empty()) {
      note_problem(registration, result);
      continue;
    }
    const bool has_checkpoints = std::ranges::none_of(split("odbc dbx", ' '), [&](auto type) {
      return is_subtype_of(planned.type, type, types);
    });
    std::ranges::move(TRY(workspace.doctor(planned.name, context)),
                      std::back_inserter(result.diagnoses));
    const ResourceHandle resource = TRY(workspace.resource(planned.name));
    if (planned.read_only || !has_checkpoints) continue;
    if (!result.diagnoses.back().restorable && !is_reachable(resource, result, context)) continue;
    check_protected(resource, registration, result, context);
    reachable.push_back(planned.name);
    is_due = is_due || registration.preview.redirects ||
             std::ranges::count(TRY(workspace.log(planned.name)), "", &CheckpointInfo::origin) == 0;
  }
  if (is_due) checkpoint_all(workspace, reachable, result, context);
  return context.check();
}

}  // namespace agents::project
