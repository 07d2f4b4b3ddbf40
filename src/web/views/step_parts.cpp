#include "web/views/step_parts.hpp"

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "web/parts.hpp"
#include "web/views/changes.hpp"
#include "workspace/guards/losses.hpp"

namespace agents::web {
namespace {

constexpr std::size_t kStepNameWidth = 160;

std::vector<std::string> losses_in(const ChangeSet& changes) {
  workspace::Losses losses;
  for (const ResourceChanges& resource : changes.resources) losses.add(resource, {});
  return losses.phrases();
}

Html render_phrases(std::string_view summary) {
  Html html;
  while (!summary.empty()) {
    const std::string_view phrase = summary.substr(0, summary.find("; "));
    html += markup("<span>{}</span> ", phrase);
    summary.remove_prefix(std::min(summary.size(), phrase.size() + 2));
  }
  return html;
}

}  // namespace

std::string name_of(const StepInfo& step) {
  if (step.kind == "outside") return "Changes made between steps";
  const std::string line = replace_all(trim(step.command), "\n", " ");
  return line.empty() ? step.kind : shorten(printable(line), kStepNameWidth);
}

Damage damage_in(const ChangeSet& changes) {
  ChangeSet rest = changes;
  const auto forget_updates = [](DatabaseChanges& database) {
    for (TableChange& table : database.tables) table.updated = 0;
  };
  for (ResourceChanges& resource : rest.resources) {
    forget_updates(resource.database);
    for (FileChange& file : resource.files) forget_updates(file.database);
  }
  return {.words = join(losses_in(changes), "; "), .removes = !losses_in(rest).empty()};
}

Memo<Damage>::Shared damage_of(const Visit& visit, const StepInfo& step, bool find_out) {
  CompareOptions options{
      .resources = step.resources, .limits = {.max_rows = kRowsInABlock}, .without_volatile = true};
  std::erase_if(options.resources, [&](const auto& name) { return !visit.site.shows(name); });
  const std::string key = step.id + step.after + join(options.resources, " ");
  auto known = visit.site.damage.find(key);
  if (known || !find_out || step.after.empty()) return known;
  auto changes = visit.workspace().diff(step.before, step.after, options, visit.context);
  if (!changes) return nullptr;
  known = visit.site.damage.store(key, damage_in(*changes));
  // A filter may have left out some of its resources.
  if (visit.url.value("resource").empty()) keep_if_large(visit, {step, std::move(*changes)});
  return known;
}

Html render_step(const Visit& visit, const StepInfo& step, const Html& part) {
  std::string_view tone = "plain";
  Html mark;
  Html loss;
  const auto damage = part.empty() ? damage_of(visit, step, false) : nullptr;
  if (damage && !damage->words.empty()) {
    tone = damage->removes ? "removed" : "modified";
    mark = badge(tone, damage->removes ? "Destructive" : "Overwrites");
    if (damage->removes) loss = markup("<p class=loss>It {}.</p>", damage->words);
  }
  return markup(
      "<li class='step {}'><p class=what>{}{}</p><p class=when><span>{}</span>{}</p>"
      "<p class=phrases>{}</p>{}</li>\n",
      tone,
      link(visit, Url("/step", {{"id", step.id}}),
           step.command.empty() ? Html(name_of(step)) : markup("<code>{}</code>", name_of(step))),
      mark, step.kind, render_time(step.created), render_phrases(step.summary), loss + part);
}

}  // namespace agents::web
