#include "handlers/container/diagnosis.hpp"

#include "base/errors.hpp"
#include "tree/capture/omissions.hpp"

namespace agents::handlers::container {
namespace {

// A container that cannot be looked through still tells its mounts.
void note_mounts(const Site& site, const Root& root, const Scope& scope, tree::Omissions& gaps) {
  const Coverage coverage(site.mounts, root.volumes, scope);
  for (const std::string& point : site.mounts.points()) {
    const auto gap = coverage.gap_at({point, {.kind = tree::Entry::Kind::kDirectory}});
    if (gap && !gap->is_expected && coverage.check(point, {})) {
      gaps.add(point, gap_reason(gap->why), gap->fix);
    } else if (!gap && site.mounts.is_in_memory(point) && !site.inspection.is_running()) {
      gaps.add(point, gap_reason(kUnreadableTmpfs), "start the container");
    }
  }
}

}  // namespace

Result<std::vector<Finding>> diagnose_container(const Root& root, const Scope& scope,
                                                const Context& context) {
  tree::Omissions gaps;
  bool is_seen = false;
  bool has_rm = false;
  const auto note = [&](const Sighting& each, const std::optional<Coverage::Gap>& gap) {
    is_seen = true;
    has_rm = has_rm || each.path == "/bin/rm" || each.path == "/usr/bin/rm";
    if (gap && !gap->is_expected) {
      gaps.add(each.path, gap_reason(gap->why), gap->fix);
    } else if (!gap && !each.entry.is_captured()) {
      gaps.add(each.path, tree::not_captured(each.entry.text), "leave that out with --exclude");
    }
  };
  const Site site = TRY(look_over(root, scope, note, context));
  TRY(site.mounts.check_coverable(root.volumes));
  if (!is_seen) note_mounts(site, root, scope, gaps);

  std::vector<Finding> findings = gaps.findings();
  if (site.inspection.is_running() && !has_rm && !site.inspection.is_read_only) {
    const auto tried = site.container.as_root().run({"rm", "-f"}, context);
    if (!tried || tried->status != 0) {
      findings.push_back({"/bin/rm",
                          "a rollback cannot remove new files, as the container has no `rm`",
                          "use an image that has one"});
    }
  }
  return findings;
}

}  // namespace agents::handlers::container
