#include "output/init.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "output/diagnoses.hpp"
#include "output/table.hpp"

namespace agents::output {
namespace {

std::string word_for(PlannedResource::Action action) {
  switch (action) {
    case PlannedResource::Action::kAdd: return "add";
    case PlannedResource::Action::kUpdate: return "update";
    case PlannedResource::Action::kKeep: return "keep";
    case PlannedResource::Action::kRemove: return "remove";
    case PlannedResource::Action::kLeaveOut: return "skip";
  }
  return {};
}

std::string seen_from(const fs::path& root, const fs::path& path) {
  return is_within(path, root) ? path.lexically_relative(root) : path;
}

std::string render_planned(const InitPlan& plan, const PlannedResource& resource, Style style) {
  const std::string place =
      resource.location.empty() ? "" : " at " + seen_from(plan.root, resource.location);
  const std::string headline = fmt::format("{} ({}{}){}", resource.name, resource.type,
                                           resource.read_only ? ", read-only" : "", place);
  const Colour colour = resource.problem.empty() ? Colour::kGreen : Colour::kYellow;
  const bool is_quiet =
      resource.action == PlannedResource::Action::kKeep && resource.problem.empty();
  Table details;
  const auto add = [&](const char* label, const std::vector<std::string>& words) {
    if (!words.empty() && !is_quiet) details.add({label, join(words, "  ")});
  };
  if (resource.problem.empty()) {
    add("uses", resource.uses);
    add("exclude", resource.excludes);
    add("volatile", resource.volatiles);
    add("hide", resource.hidden);
    add("protect", resource.guard.protect);
  } else {
    add("why", {resource.problem});
    if (!resource.fix.empty()) add("fix", {resource.fix});
  }
  return fmt::format("  {} {}\n{}",
                     style.paint(is_quiet ? Colour::kDim : colour,
                                 fmt::format("{:<6}", word_for(resource.action))),
                     printable(headline), details.render(style, 11));
}

std::string render_rules(const InitPlan& plan) {
  if (plan.options.remove || plan.resources.empty()) return {};
  const Guard& guard = plan.resources.front().guard;
  std::vector<std::string> breaches;
  if (guard.max_rows_lost)
    breaches.push_back("loses more than " + count_of(*guard.max_rows_lost, "row"));
  if (std::ranges::any_of(plan.resources,
                          [](const auto& each) { return !each.guard.protect.empty(); })) {
    breaches.emplace_back("changes what is protected");
  }
  const std::string response = guard.response == Guard::Response::kRevert ? "revert" : "tell of";
  return fmt::format(
      "  guard  {}\n  limit  {} of checkpoints\n",
      breaches.empty() ? "none" : response + " a step that " + join(breaches, " or "),
      human_size(plan.max_size));
}

void write_consent(JsonWriter& json, const Consent& consent) {
  json.begin_object().key("kind").text(consent.kind == Consent::Kind::kHost ? "host" : "trust");
  json.key("subject").text(consent.subject).key("reason").text(consent.reason).end_object();
}

void write_planned(JsonWriter& json, const PlannedResource& resource) {
  json.begin_object().key("name").text(resource.name).key("type").text(resource.type);
  json.key("action")
      .text(word_for(resource.action))
      .key("location")
      .text_or_null(resource.location);
  json.key("uses").texts(resource.uses).key("excludes").texts(resource.excludes);
  json.key("volatile").texts(resource.volatiles).key("hide").texts(resource.hidden);
  json.key("protect").texts(resource.guard.protect);
  json.key("problem").text_or_null(resource.problem).key("fix").text_or_null(resource.fix);
  json.key("consents").array(resource.consents, write_consent).end_object();
}

void write_edit(JsonWriter& json, const PlannedEdit& edit) {
  json.begin_object().exact_text("path", edit.path.native()).key("purpose").text(edit.purpose);
  json.key("removes").boolean(edit.removes).end_object();
}

}  // namespace

std::string render_plan(const InitPlan& plan, Style style) {
  std::string text =
      style.paint(Colour::kBold,
                  printable(fmt::format("Project {} in {}", plan.name, plan.root.native()))) +
      "\n";
  for (const PlannedResource& resource : plan.resources)
    text += render_planned(plan, resource, style);
  text += render_rules(plan);
  for (const PlannedEdit& edit : plan.edits) {
    text +=
        fmt::format("  {} {}\n", style.paint(Colour::kGreen, edit.removes ? "delete" : "write "),
                    printable(seen_from(plan.root, edit.path) + ": " + edit.purpose));
  }
  for (const std::string& note : plan.notes) {
    text += fmt::format("  {} {}\n", style.paint(Colour::kYellow, "note  "), printable(note));
  }
  return text;
}

std::string render_steps_for_person(const InitResult& result, Style style) {
  if (result.steps_for_person.empty()) return {};
  std::string text = "\n" + style.paint(Colour::kBold, "Left for you") + "\n";
  for (const std::string& step : result.steps_for_person) text += "  - " + printable(step) + "\n";
  return text;
}

void write_members(JsonWriter& json, const InitPlan& plan) {
  json.exact_text("root", plan.root.native()).key("name").text(plan.name);
  json.key("changes").boolean(plan.changes).key("file").text_or_null(plan.file);
  json.key("resources").array(plan.resources, write_planned).key("clients").texts(plan.clients);
  json.key("edits").array(plan.edits, write_edit).key("notes").texts(plan.notes);
}

void write_members(JsonWriter& json, const InitResult& result) {
  json.key("doctor").array(result.diagnoses, write_diagnosis);
  json.key("checkpoint_id").text_or_null(result.checkpoint_id);
  json.key("steps_for_person")
      .texts(result.steps_for_person)
      .key("warnings")
      .texts(result.warnings);
}

}  // namespace agents::output
