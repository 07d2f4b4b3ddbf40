// What `status` and `doctor` say.

#include "base/text.hpp"
#include "web/parts.hpp"
#include "web/views/views.hpp"

namespace agents::web {
namespace {

Html render_findings(const std::vector<Finding>& findings) {
  Html html;
  for (const Finding& finding : findings) {
    html +=
        markup("<div class='failure {}'><p>{}</p>{}</div>\n",
               finding.fatal ? "removed" : "modified", prose(finding.problem),
               finding.fix.empty() ? Html() : markup("<p><b>Fix:</b> {}</p>", prose(finding.fix)));
  }
  return html;
}

Html render_guard(const Guard& guard) {
  std::vector<std::string> rules;
  if (guard.max_rows_lost) {
    rules.push_back("a step may lose at most " + count_of(*guard.max_rows_lost, "row"));
  }
  if (!guard.protect.empty()) rules.push_back("it protects " + join(guard.protect, ", "));
  return rules.empty() ? Html() : markup("<p>Guard: {}.</p>", join(rules, "; "));
}

Html render_resource_status(const ResourceStatus& status) {
  Html state = badge("added", "Recorded");
  Html detail = Html("Nothing has changed since it was last recorded.");
  if (!status.problem.empty()) {
    state = badge("removed", "Cannot be checkpointed");
    detail = prose(status.problem);
  } else if (!status.changed.empty()) {
    state = badge("modified", "Changed");
    detail = prose(status.changed);
  }
  return markup("<li><div><p><b>{}</b> {}</p><p>{}</p>{}</div>{}</li>\n", status.resource.name,
                status.resource.type, detail, render_guard(status.resource.guard), state);
}

Html render_status(const Status& status) {
  Html items;
  for (const ResourceStatus& each : status.resources) items += render_resource_status(each);
  if (items.empty()) {
    return empty_state("No resources", markup("Run <code>agents init</code> in your project."));
  }
  return render_findings(status.attention) +
         markup("<ul class='card list'>\n{}</ul>\n<p class=part>The checkpoints take {}.</p>\n",
                items, human_size(status.store_bytes));
}

Html render_doctor(const std::vector<Diagnosis>& diagnoses) {
  Html items;
  for (const Diagnosis& each : diagnoses) {
    Html verdict = badge("removed", "Not restorable");
    if (each.restorable) {
      verdict =
          each.findings.empty()
              ? badge("added", "Restorable")
              : badge("modified", "Restorable, with " + count_of(each.findings.size(), "warning"));
    }
    items += markup("<li><div><p><b>{}</b></p>{}</div>{}</li>\n", each.resource,
                    render_findings(each.findings), verdict);
  }
  if (items.empty()) return {};
  return markup("<h2>Will a rollback work?</h2>\n<ul class='card list'>\n{}</ul>\n", items);
}

}  // namespace

Result<Page> status_page(const Visit& visit) {
  const auto status = visit.workspace().status(visit.site.selector, visit.context);
  const auto diagnoses = visit.workspace().doctor(visit.site.selector, visit.context);
  Html body = page_heading(Html("Status"), Html("What is guarded, and what needs attention."),
                           button(visit, Url("/status"), "Check again"));
  body += status ? render_status(*status) : render_error(status.error());
  body += diagnoses ? render_doctor(*diagnoses) : render_error(diagnoses.error());
  return Page{"Status", "/status", std::move(body)};
}

}  // namespace agents::web
