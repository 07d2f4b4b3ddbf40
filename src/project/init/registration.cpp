#include "project/init/registration.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/findings.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "project/detect/proposals.hpp"
#include "tree/hidden_paths.hpp"
#include "types/settings.hpp"
#include "types/variables/database_url.hpp"

namespace agents::project {
namespace {

using Planned = PlannedResource::Action;

std::vector<std::string> other_machines(const Location& location) {
  if (!location.remote) return {};
  if (location.text.starts_with("s3://")) return {"amazonaws.com"};
  // A bucket's address lacks its endpoint, and a database's text what a service file says.
  const bool by_text = location.address.empty() || location.text.starts_with("http");
  const auto url = types::parse_database_url(by_text ? location.text : location.address);
  std::vector<std::string> hosts = url ? url->hosts : std::vector<std::string>();
  std::erase_if(hosts, types::is_local_host);
  if (hosts.empty()) hosts.push_back(location.text);
  return hosts;
}

class Registrar {
 public:
  Registrar(const Workspace& workspace, const fs::path& root, const std::string& project,
            const InitOptions& options, TypeRegistryMap types)
      : workspace_(workspace),
        root_(root),
        project_(project),
        options_(options),
        types_(std::move(types)) {}

  [[nodiscard]] bool is_a(const ResourceEntry& entry, std::string_view type) const {
    return is_subtype_of(entry.type, type, types_);
  }

  Registration plan(const ResourceEntry& entry) {
    Registration result{.planned = {.name = project_ + "/" + entry.name,
                                    .type = entry.type,
                                    .read_only = entry.read_only,
                                    .excludes = entry.excludes,
                                    .volatiles = entry.volatiles,
                                    .hidden = entry.hidden,
                                    .guard = entry.guard}};
    PlannedResource& planned = result.planned;
    if (const auto worked_out = work_out(entry, result); !worked_out) {
      planned.problem = as_finding(worked_out.error()).problem;
      planned.fix = worked_out.error().hint;
    } else if (!planned.consents.empty()) {
      ask_for_consents(planned);
    }
    const bool exists = workspace_.resource(planned.name).has_value();
    if (!planned.problem.empty()) {
      planned.action = exists ? Planned::kKeep : Planned::kLeaveOut;
    } else if (exists) {
      planned.action = result.preview.changes ? Planned::kUpdate : Planned::kKeep;
    }
    const bool is_file = is_a(entry, "sqlite") || is_a(entry, "duckdb");
    if (is_file && planned.problem.empty() && result.preview.location) {
      database_files_.push_back(result.preview.location->path);
    }
    return result;
  }

 private:
  [[nodiscard]] bool is_trusted(const ResourceEntry& entry) const {
    return std::ranges::any_of(options_.trusted_resources, [&](const std::string& name) {
      return name == entry.name || name == project_ + "/" + entry.name;
    });
  }

  static void ask_for_consents(PlannedResource& planned) {
    planned.fix = "to agree: agents init";
    std::vector<std::string> reasons;
    for (const Consent& consent : planned.consents) {
      planned.fix += (consent.kind == Consent::Kind::kHost ? " --allow-host " : " --trust ") +
                     shell_word(consent.subject);
      reasons.push_back(consent.reason);
    }
    planned.problem = join(reasons, "; ");
  }

  // A database is captured once, by its own resource, also when the folder is taken alone.
  void exclude_databases(ResourceRequest& request) const {
    const auto path = request.fields.find("path");
    if (path == request.fields.end() || !request.excludes) return;
    for (const fs::path& file : database_files_) {
      if (!path->second.text.starts_with('/') || !is_within(file, path->second.text)) continue;
      request.excludes->push_back(tree::exact_pattern(file.lexically_relative(path->second.text)));
    }
  }

  Result<void> work_out(const ResourceEntry& entry, Registration& result) const {
    PlannedResource& planned = result.planned;
    if (const auto outside = env_file_outside(root_, entry); outside && !is_trusted(entry)) {
      const std::string agreed =
          workspace_.find_resource(planned.name).value_or(Resource()).env_file;
      if (agreed.empty() || agreed != (root_ / entry.env_file).lexically_normal()) {
        planned.consents.push_back(
            {Consent::Kind::kTrust, entry.name,
             "it reads " + quote(outside->native()) + ", outside the project"});
        return {};
      }
    }
    Wanted& wanted = result.wanted = TRY(wanted_for(root_, project_, entry, types_));
    if (is_a(entry, "directory")) exclude_databases(wanted.request);
    planned.uses = wanted.uses;
    const bool needs_trust = !wanted.risks.empty() && !is_trusted(entry);
    ResourcePreview& preview = result.preview =
        TRY(workspace_.preview_resource(wanted.request, !needs_trust));
    if (needs_trust && !preview.redirects)
      preview = TRY(workspace_.preview_resource(wanted.request));
    if (needs_trust && preview.redirects) {
      planned.consents.push_back(
          {Consent::Kind::kTrust, entry.name, "it " + join(wanted.risks, ", and ")});
      return {};
    }
    if (preview.problem) return Failure(*preview.problem);
    const Location location = preview.location.value_or(Location());
    planned.location = location.text;
    if (preview.redirects) ask_for_hosts(location, planned);
    return {};
  }

  void ask_for_hosts(const Location& location, PlannedResource& planned) const {
    for (const std::string& host : other_machines(location)) {
      const auto is_it = [&](const std::string& allowed) {
        return equals_ignoring_case(allowed, host);
      };
      if (std::ranges::any_of(options_.allowed_hosts, is_it)) continue;
      planned.consents.push_back(
          {Consent::Kind::kHost, host,
           fmt::format(
               "it connects to '{}', another machine, and sends it {}any login that your own "
               "settings have for it",
               host,
               planned.uses.empty() ? "" : "what is in " + join(planned.uses, ", ") + ", and ")});
    }
  }

  const Workspace& workspace_;
  const fs::path& root_;
  const std::string& project_;
  const InitOptions& options_;
  TypeRegistryMap types_;
  std::vector<fs::path> database_files_;
};

}  // namespace

Result<std::vector<Registration>> plan_registrations(const Workspace& workspace,
                                                     const fs::path& root,
                                                     const std::string& project,
                                                     const ProjectFile& file,
                                                     const InitOptions& options) {
  Registrar registrar(workspace, root, project, options, TRY(workspace.types()));
  std::vector<Registration> all(file.resources.size());
  for (const bool folders : {false, true}) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      const ResourceEntry& entry = file.resources[i];
      if (registrar.is_a(entry, "directory") == folders) all[i] = registrar.plan(entry);
    }
  }
  return all;
}

std::optional<Finding> overridden_variables(const Registration& registration) {
  const ResourcePreview& preview = registration.preview;
  if (preview.overridden.empty()) return std::nullopt;
  return Finding{
      .object = registration.planned.name,
      .problem = fmt::format("'{}' follows its env file to {}, but with the environment's ${} the "
                             "application may be using {}",
                             registration.planned.name, registration.planned.location,
                             join(preview.overridden, ", $"), preview.overridden_location),
      .fix = "unset " + join(preview.overridden, " ") + ", or make the two agree"};
}

}  // namespace agents::project
