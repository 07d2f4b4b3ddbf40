#include "output/status.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "output/diagnoses.hpp"
#include "output/table.hpp"
#include "output/times.hpp"

namespace agents::output {
namespace {

using Moment = std::optional<std::chrono::system_clock::time_point>;

void add_project_lines(const ProjectStatus& status, Table& table) {
  const ProjectRecord& project = status.project;
  table.add({"Project", project.name + ", in " + project.root.native()}, Colour::kBold);
  std::string label = "Hooks";
  for (const auto& [client, fired] : project.clients) {
    table.add({std::exchange(label, {}),
               client + (fired ? ": last fired " + time_ago(*fired) : ": never fired")},
              fired ? Colour::kPlain : Colour::kYellow);
  }
  if (project.clients.empty()) table.add({label, "none installed"}, Colour::kYellow);
  const std::string used =
      status.stored_bytes ? human_size(*status.stored_bytes) : "an unknown part";
  table.add({"Keep", fmt::format("checkpoints take {} of {}", used, human_size(project.max_size))},
            status.stored_bytes > project.max_size ? Colour::kYellow : Colour::kPlain);
}

std::string render_overview(const Status& status, Style style) {
  Table table;
  for (const ProjectStatus& project : status.projects) {
    add_project_lines(project, table);
    if (status.projects.size() > 1) table.add({});
  }
  table.add({"Store", human_size(status.store_bytes) + " in all" +
                          (status.read_only ? "; read-only here" : "")});
  return table.render(style);
}

std::pair<std::string, Colour> state_of(const ResourceStatus& status) {
  if (status.skipped) return {"no checkpoints: " + status.problem, Colour::kDim};
  if (!status.problem.empty()) return {"unknown: see below", Colour::kRed};
  if (!status.recorded) return {"no checkpoint yet", Colour::kYellow};
  if (status.changed.empty()) return {"nothing", Colour::kPlain};
  return {status.changed, Colour::kCyan};
}

std::string render_states(const std::vector<ResourceStatus>& resources, Style style) {
  if (resources.empty())
    return "Nothing is guarded. To guard a project, run `agents init` in it.\n";
  Table table({"RESOURCE", "TYPE", "RECORDED", "CHANGED SINCE"});
  for (const ResourceStatus& each : resources) {
    const auto [words, colour] = state_of(each);
    table.add({each.resource.name, each.resource.type,
               each.recorded ? time_ago(*each.recorded) : "-", words},
              colour);
  }
  return table.render(style);
}

const char* name_of_response(const Guard& guard) {
  return guard.response == Guard::Response::kRevert ? "revert" : "tell";
}

std::string guard_in_words(const Resource& resource) {
  const Guard& guard = resource.guard;
  std::vector<std::string> breaches;
  if (guard.max_rows_lost) {
    breaches.push_back("loses more than " + count_of(*guard.max_rows_lost, "row"));
  }
  if (!guard.protect.empty()) breaches.push_back("changes " + join(guard.protect, ", "));
  if (breaches.empty()) return {};
  return fmt::format("{} if a step {}", name_of_response(guard), join(breaches, " or "));
}

std::string render_rules(const std::vector<ResourceStatus>& resources, Style style) {
  Table table;
  const auto add_rule = [&](std::string label, const auto& words_for) {
    for (const ResourceStatus& each : resources) {
      const std::string words = words_for(each.resource);
      if (!words.empty()) table.add({std::exchange(label, {}), each.resource.name, words});
    }
  };
  add_rule("Guards", guard_in_words);
  add_rule("Hidden", [](const Resource& each) { return join(each.hidden, ", "); });
  add_rule("Volatile", [](const Resource& each) { return join(each.volatiles, ", "); });
  return table.render(style);
}

void write_moment(JsonWriter& json, const Moment& moment) {
  json.text_or_null(moment ? utc_time(*moment) : "");
}

void write_size(JsonWriter& json, const std::optional<std::uint64_t>& size) {
  size ? json.number(*size) : json.null();
}

void write_resource_status(JsonWriter& json, const ResourceStatus& status) {
  const Resource& resource = status.resource;
  json.begin_object().key("name").text(resource.name).key("type").text(resource.type);
  json.key("guarded").boolean(status.problem.empty()).key("problem").text_or_null(status.problem);
  write_moment(json.key("recorded"), status.recorded);
  json.key("changed").text_or_null(status.changed).key("guard");
  if (resource.guard.empty()) {
    json.null();
  } else {
    write_size(json.begin_object().key("max_rows_lost"), resource.guard.max_rows_lost);
    json.key("protect").texts(resource.guard.protect);
    json.key("action").text(name_of_response(resource.guard)).end_object();
  }
  json.key("hide").texts(resource.hidden).key("volatile").texts(resource.volatiles).end_object();
}

void write_project_status(JsonWriter& json, const ProjectStatus& status) {
  const ProjectRecord& project = status.project;
  json.begin_object().key("name").text(project.name).key("root").text(project.root.native());
  json.key("hooks").array(project.clients, [](JsonWriter& out, const auto& client) {
    write_moment(out.begin_object().key("client").text(client.first).key("fired"), client.second);
    out.end_object();
  });
  write_size(json.key("max_size").number(project.max_size).key("stored_bytes"),
             status.stored_bytes);
  json.key("kept_bytes").number(status.kept_bytes).end_object();
}

}  // namespace

std::string status_headline(const Status& status) {
  const std::size_t count = status.attention.size();
  if (count == 0) return "Nothing needs attention";
  return count_of(count, "thing") + (count == 1 ? " needs" : " need") + " attention";
}

std::string render_status(const Status& status, Style style) {
  std::string text;
  for (const std::string& part :
       {render_overview(status, style), render_states(status.resources, style),
        render_rules(status.resources, style)}) {
    if (!part.empty()) text += part + "\n";
  }
  const bool is_well = status.attention.empty();
  return text +
         style.paint(is_well ? Colour::kGreen : Colour::kBold,
                     status_headline(status) + (is_well ? "." : ":")) +
         "\n" + render_findings(status.attention, style);
}

void write_status(JsonWriter& json, const Status& status) {
  json.key("projects").array(status.projects, write_project_status);
  json.key("resources").array(status.resources, write_resource_status);
  json.key("store_bytes").number(status.store_bytes).key("read_only").boolean(status.read_only);
  json.key("attention").array(status.attention, write_finding);
}

}  // namespace agents::output
