#include "cli/completion.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "agents/workspace.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "project/clients/clients.hpp"

namespace agents::cli {
namespace {

struct Offer {
  std::string word;
  std::string description;
};

using Offers = std::vector<Offer>;

// What the words before the cursor have settled.
struct Line {
  std::string name;  // Of the command, or of its group.
  const Command* command = nullptr;
  std::vector<std::string> operands;
  std::optional<Option> awaits_value;
  std::optional<std::size_t> after_dashes;  // The index of the word that follows "--".

  std::vector<Option> options() const {
    std::vector<Option> all = common_options();
    if (command == nullptr) return all;
    std::ranges::copy(command->options, std::back_inserter(all));
    if (command->field_options == nullptr) return all;
    const auto fields = command->field_options(operands.empty() ? "" : operands.front());
    if (fields) std::ranges::copy(*fields, std::back_inserter(all));
    return all;
  }

  // Nothing for a flag, an unknown option, or a word that holds the value too.
  std::optional<Option> option_with_value(std::string_view word) const {
    for (const Option& option : options()) {
      const bool named = word == "--" + option.name || word == std::string{'-', option.letter};
      if (named && !option.value.empty()) return option;
    }
    return std::nullopt;
  }
};

Line read_line(const std::vector<Command>& commands, const std::vector<std::string>& words) {
  Line line;
  for (std::size_t at = 0; at < words.size() && !line.after_dashes; ++at) {
    const std::string& word = words[at];
    if (line.awaits_value) {
      line.awaits_value.reset();
    } else if (word == "--") {
      line.after_dashes = at + 1;
    } else if (word.starts_with('-')) {
      line.awaits_value = line.option_with_value(word);
    } else if (line.command != nullptr) {
      line.operands.push_back(word);
    } else if (word != "help" || !line.name.empty()) {
      line.name += (line.name.empty() ? "" : " ") + word;
      const auto found = std::ranges::find(commands, line.name, &Command::name);
      if (found != commands.end()) line.command = &*found;
    }
  }
  return line;
}

Offers commands_in(const std::vector<Command>& commands, const std::string& group) {
  const std::string prefix = group.empty() ? "" : group + " ";
  Offers offers;
  for (const Command& command : commands) {
    if (!command.name.starts_with(prefix)) continue;
    const std::string rest = command.name.substr(prefix.size());
    const std::string word = rest.substr(0, rest.find(' '));
    offers.push_back({word, word == rest ? command.summary : "Commands for a " + word});
  }
  return offers;
}

Offers flags_of(const Line& line) {
  Offers offers;
  for (const Option& option : line.options()) offers.push_back({"--" + option.name, option.help});
  if (line.name.empty()) offers.push_back({"--version", "Show the version"});
  return offers;
}

// Such as "NAME", without brackets or dots. Empty if the command takes no further operand.
std::string next_operand(const Line& line) {
  const std::string_view usage = line.command->operands;
  const auto expected = split(usage.substr(0, usage.find(" -- ")), ' ');
  const std::size_t given = line.operands.size();
  if (expected.empty() || (given >= expected.size() && !expected.back().ends_with("..."))) {
    return "";
  }
  std::string placeholder(expected[std::min(given, expected.size() - 1)]);
  std::erase_if(placeholder, [](char c) { return c == '[' || c == ']'; });
  return placeholder.substr(0, placeholder.find('.'));
}

Result<Offers> resources(bool with_namespaces) {
  Offers offers;
  for (const Resource& resource : TRY(TRY(Workspace::open()).list_resources())) {
    if (with_namespaces) {
      offers.push_back({resource.name.substr(0, resource.name.find('/')), "namespace"});
    }
    offers.push_back({resource.name, resource.type});
  }
  return offers;
}

Result<Offers> checkpoints() {
  Offers offers;
  for (const CheckpointInfo& info : TRY(TRY(Workspace::open()).log())) {
    offers.push_back({info.id, info.message});
  }
  return offers;
}

Result<Offers> recent_steps() {
  constexpr std::size_t kMostSteps = 50;
  Offers offers = {{"last", "The newest step"}};
  for (const StepInfo& step : TRY(TRY(Workspace::open()).steps({.limit = kMostSteps}))) {
    offers.push_back({step.id, step.kind + ": " + step.summary});
  }
  return offers;
}

Result<Offers> sandboxes() {
  Offers offers;
  for (const SandboxInfo& sandbox : TRY(TRY(Workspace::open()).list_sandboxes())) {
    offers.push_back({sandbox.name, sandbox.original});
  }
  return offers;
}

Result<Offers> types(bool only_addable) {
  Offers offers;
  for (const auto& [name, type] : TRY(TRY(Workspace::open()).types())) {
    if (type.user_addable || !only_addable) offers.push_back({name, type.description});
  }
  return offers;
}

Offers clients() {
  Offers offers;
  for (const std::string& name : project::client_names()) offers.push_back({name});
  return offers;
}

Result<Offers> values_of(std::string_view placeholder, const Line& line) {
  if (placeholder == "NAME" || placeholder == "OTHER") return resources(false);
  if (placeholder == "SELECTOR") return resources(true);
  if (placeholder == "SANDBOX") return sandboxes();
  if (placeholder == "STEP") return recent_steps();
  if (placeholder == "CLIENT") return clients();
  if (placeholder == "ACTION") return Offers{{"tell"}, {"revert"}};
  if (placeholder == "CHOICE") return Offers{{"stop"}, {"skip"}, {"overwrite"}};
  if (placeholder == "TYPE") return types(line.name == "resource add");
  if (placeholder != "CHECKPOINT") return Offers();
  Offers offers = TRY(checkpoints());
  if (line.name == "diff" && line.operands.empty()) {
    std::ranges::move(TRY(resources(true)), std::back_inserter(offers));
  }
  return offers;
}

std::string listed(const Result<Offers>& offers, std::string_view typed) {
  std::string text = "words\n";
  std::set<std::string> seen;
  for (const auto& [word, description] : offers.value_or(Offers())) {
    if (!word.starts_with(typed) || !seen.insert(word).second) continue;
    text += fmt::format("{}\t{}\n", word, printable(description));
  }
  return text;
}

std::string complete_value(const Option& option, const Line& line, std::string_view typed) {
  if (option.value == "FILE" || option.value == "PATH") return "files\n";
  if (option.value == "VAR") return "variables\n";
  // The NAME of any other option is a new one.
  const bool invented = option.value == "NAME" && option.name != "resource";
  return listed(values_of(invented ? "" : option.value, line), typed);
}

}  // namespace

std::string complete(const std::vector<Command>& commands, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string typed = std::move(words.back());
  words.pop_back();
  const Line line = read_line(commands, words);
  if (line.after_dashes) {
    const bool runs = line.command != nullptr && line.command->operands.ends_with("COMMAND...");
    return runs ? fmt::format("command {}\n", *line.after_dashes) : listed({}, typed);
  }
  if (line.awaits_value) return complete_value(*line.awaits_value, line, typed);
  if (typed.starts_with('-')) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string::npos) return listed(flags_of(line), typed);
    const Option option = line.option_with_value(typed.substr(0, equals)).value_or(Option());
    return complete_value(option, line, typed.substr(equals + 1));
  }
  if (line.command == nullptr) return listed(commands_in(commands, line.name), typed);
  const std::string placeholder = next_operand(line);
  return placeholder == "FILE" ? "files\n" : listed(values_of(placeholder, line), typed);
}

}  // namespace agents::cli
