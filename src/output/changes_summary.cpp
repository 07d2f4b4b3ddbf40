#include <fmt/core.h>

#include <array>

#include "base/text.hpp"
#include "output/changes.hpp"

namespace agents::output {
namespace {

struct Tally {
  std::uint64_t count = 0;
  std::string_view verb;
};

// "3 rows inserted, 1 deleted".
std::string tallied(std::string_view noun, const std::array<Tally, 3>& tallies) {
  std::vector<std::string> parts;
  for (const auto& [count, verb] : tallies) {
    if (count > 0) {
      parts.push_back(
          fmt::format("{} {}", parts.empty() ? count_of(count, noun) : with_commas(count), verb));
    }
  }
  return join(parts, ", ");
}

std::string tallied_paths(const std::vector<FileChange>& files, bool folders) {
  std::array<Tally, 3> tallies = {
      {{0, "added"}, {0, "removed"}, {0, "modified"}}};  // As ChangeKind.
  for (const FileChange& file : files) {
    const auto no_file = [](const auto& side) {
      return !side || side->type == FileType::kDirectory;
    };
    if ((no_file(file.before) && no_file(file.after)) == folders) {
      ++tallies.at(static_cast<std::size_t>(file.kind)).count;
    }
  }
  return tallied(folders ? "folder" : "file", tallies);
}

std::string joined(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, "; ");
}

std::string describe_state(const FileState& state) {
  if (state.type == FileType::kSymlink) return "link to " + state.link_target;
  return std::string(to_string(state.type));
}

std::string ref_value(const std::string& value) {
  if (value.empty()) return "(none)";
  return value.starts_with("ref: ") ? value.substr(5) : value.substr(0, 10);
}

}  // namespace

std::string summarize(const TableChange& table) {
  return tallied(
      "row",
      {{{table.inserted, "inserted"}, {table.deleted, "deleted"}, {table.updated, "updated"}}});
}

std::string summarize(const DatabaseChanges& changes) {
  TableChange total;
  for (const TableChange& table : changes.tables) {
    total.inserted += table.inserted;
    total.deleted += table.deleted;
    total.updated += table.updated;
  }
  std::uint64_t counters = 0;
  for (const ObjectChange& object : changes.objects) {
    counters += object.type == "sequence" ? 1U : 0U;
  }
  const std::uint64_t schema = changes.objects.size() - counters;
  return joined({schema == 0 ? "" : count_of(schema, "schema change"), summarize(total),
                 counters == 0 ? "" : count_of(counters, "sequence") + " changed"});
}

std::string summarize(const FileChange& file) {
  std::vector<std::string> remarks;
  const FileState before = file.before.value_or(file.after.value_or(FileState()));
  const FileState after = file.after.value_or(before);
  if (describe_state(before) != describe_state(after)) {
    remarks.push_back(describe_state(before) + " → " + describe_state(after));
  } else if (after.type == FileType::kSymlink) {
    remarks.push_back(describe_state(after));
  } else if (before.mode != after.mode) {
    remarks.push_back(fmt::format("mode {:04o} → {:04o}", before.mode, after.mode));
  }
  remarks.insert(remarks.end(), file.details.begin(), file.details.end());
  if (file.lines_added + file.lines_removed > 0) {
    remarks.push_back(
        fmt::format("+{} -{}", with_commas(file.lines_added), with_commas(file.lines_removed)));
  }
  if (file.binary && file.data.empty()) {
    const std::string was =
        file.kind == ChangeKind::kModified ? human_size(before.size) + " → " : "";
    remarks.push_back((after.type == FileType::kDatabase ? "database, " : "binary, ") + was +
                      human_size(after.size));
  }
  if (!file.database.empty()) remarks.push_back(summarize(file.database));
  if (!file.data.empty()) remarks.push_back(summarize(file.data));
  return join(remarks, ", ");
}

std::string summarize(const RefChange& ref) {
  return ref_value(ref.before) + " → " + ref_value(ref.after);
}

std::string summarize(const RepositoryChange& repository) {
  if (repository.index_only) return "only its index changed";
  const std::string refs =
      repository.refs.empty() ? "" : ", " + count_of(repository.refs.size(), "ref") + " moved";
  return count_of(repository.files_changed, "file") + " changed" + refs;
}

std::string summarize(const ResourceChanges& changes) {
  if (changes.empty()) return "no changes";
  std::string condition;
  if (changes.before != changes.after) {
    condition = fmt::format("{} → {}", to_string(changes.before), to_string(changes.after));
  }
  std::uint64_t added = 0;
  std::uint64_t removed = 0;
  for (const FileChange& file : changes.files) {
    added += file.lines_added;
    removed += file.lines_removed;
  }
  std::string files = tallied_paths(changes.files, false);
  if (added + removed > 0) {
    files += fmt::format(" (+{} -{})", with_commas(added), with_commas(removed));
  }
  return joined({condition, summarize(changes.database), files, tallied_paths(changes.files, true),
                 changes.repositories.empty()
                     ? ""
                     : count_of(changes.repositories.size(), ".git folder") + " changed"});
}

std::string shown_path(const FileChange& file) {
  const FileType type = file.after.value_or(file.before.value_or(FileState())).type;
  return type == FileType::kDirectory ? file.path + "/" : file.path;
}

bool holds_a_value(const ObjectChange& object) {
  return object.type == "sequence" || object.type == "setting";
}

std::string mark_of(ChangeKind kind) {
  if (kind == ChangeKind::kModified) return "~";
  return kind == ChangeKind::kAdded ? "+" : "-";
}

Colour colour_of(ChangeKind kind) {
  if (kind == ChangeKind::kModified) return Colour::kYellow;
  return kind == ChangeKind::kAdded ? Colour::kGreen : Colour::kRed;
}

}  // namespace agents::output
