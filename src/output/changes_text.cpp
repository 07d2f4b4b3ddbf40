#include <fmt/core.h>

#include "base/text.hpp"
#include "base/unicode.hpp"
#include "output/changes.hpp"
#include "output/table.hpp"

namespace agents::output {
namespace {

std::string render_paths(const ResourceChanges& changes, Style style) {
  Table table;
  for (const FileChange& file : changes.files) {
    table.add({mark_of(file.kind) + " " + shown_path(file), summarize(file)}, colour_of(file.kind));
  }
  for (const RepositoryChange& repository : changes.repositories) {
    table.add({"~ " + repository.path + "/", summarize(repository)}, Colour::kYellow);
    for (const RefChange& ref : repository.refs) table.add({"    " + ref.name, summarize(ref)});
  }
  return table.render(style, 2);
}

// As git writes it, so that `patch -p1` finds the file.
std::string patch_name(std::string_view side, const std::string& path, bool exists) {
  if (!exists) return "/dev/null";
  std::string name = std::string(side) + path;
  if (printable(name) == name && name.find_first_of("\"\\ ") == std::string::npos) return name;
  std::string quoted = "\"";
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte >= 0x20 && byte < 0x7f && c != '"' && c != '\\';
    quoted += plain ? std::string(1, c) : fmt::format("\\{:03o}", byte);
  }
  return quoted + "\"";
}

Colour colour_of_line(std::string_view line) {
  if (line.starts_with('+')) return Colour::kGreen;
  if (line.starts_with('-')) return Colour::kRed;
  return line.starts_with('@') ? Colour::kCyan : Colour::kPlain;
}

std::string render_patch(const FileChange& file, Style style) {
  std::string text =
      style.paint(Colour::kBold, "--- " + patch_name("a/", file.path, file.before.has_value())) +
      "\n" +
      style.paint(Colour::kBold, "+++ " + patch_name("b/", file.path, file.after.has_value())) +
      "\n";
  if (!style.terminal) return text + file.patch;
  for (const std::string_view line : split(file.patch, '\n')) {
    if (!line.empty()) {
      text += style.paint(colour_of_line(line), printable(line, Layout::kKeepLinesAndTabs)) + "\n";
    }
  }
  return text;
}

std::string render_contents(const std::vector<FileChange>& files, Style style) {
  std::string text;
  std::uint64_t omitted = 0;
  for (const FileChange& file : files) {
    if (file.patch_omitted && file.data.empty()) ++omitted;
    for (const DatabaseChanges* tables : {&file.database, &file.data}) {
      if (tables->empty()) continue;
      text += "\n" + style.paint(Colour::kBold, printable(file.path)) + "\n" +
              render_database(*tables, Detail::kFull, style);
    }
    // Beside a table, the lines are only for `patch`.
    if (!file.patch.empty() && (file.data.empty() || !style.terminal)) {
      text += "\n" + render_patch(file, style);
    }
  }
  if (omitted == 0) return text;
  return text + "\n… the lines of " + count_of(omitted, "more file") + " are too many to show\n";
}

}  // namespace

std::string render_changes(const ChangeSet& changes, Detail detail, Style style) {
  Table summary;
  for (const ResourceChanges& resource : changes.resources) {
    summary.add({resource.resource, summarize(resource)},
                resource.empty() ? Colour::kDim : Colour::kPlain);
  }
  std::string text = summary.render(style, 2);
  for (const std::string& note : changes.notes) text += "  note: " + printable(note) + "\n";
  for (const ResourceChanges& resource : changes.resources) {
    std::string body =
        render_database(resource.database, detail, style) + render_paths(resource, style);
    for (const std::string& note : resource.notes) body += "  note: " + printable(note) + "\n";
    if (detail == Detail::kFull) body += render_contents(resource.files, style);
    if (!body.empty()) {
      text += "\n" + style.paint(Colour::kBold, "== " + printable(resource.resource) + " ==") +
              "\n" + body;
    }
  }
  return text;
}

}  // namespace agents::output
