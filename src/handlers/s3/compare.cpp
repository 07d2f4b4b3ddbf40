#include "handlers/s3/compare.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/compare/compare.hpp"
#include "tree/compare/data_files.hpp"

namespace agents::s3 {
namespace {

// Consoles make such an object to stand for an empty folder.
bool is_folder_marker(const Object& object) {
  return object.size == 0 && (object.key.empty() || object.key.ends_with('/'));
}

std::string path_of(const Object& object) {
  const std::size_t slash = is_folder_marker(object) ? 1 : 0;
  return object.key.empty() ? "." : object.key.substr(0, object.key.size() - slash);
}

std::optional<FileState> state_of(const Object* object) {
  if (object == nullptr) return std::nullopt;
  return FileState{.type = is_folder_marker(*object) ? FileType::kDirectory : FileType::kFile,
                   .size = object->size};
}

std::string describe_metadata(const Headers& before, const Headers& after) {
  const auto shown = [](const Headers& headers, const std::string& name) {
    return headers.contains(name) ? quote(value_of(headers, name)) : "(none)";
  };
  Headers all = before;
  all.insert(after.begin(), after.end());
  std::vector<std::string> parts;
  for (const auto& [name, value] : all) {
    if (shown(before, name) == shown(after, name)) continue;
    parts.push_back(fmt::format("{} {} → {}", name, shown(before, name), shown(after, name)));
  }
  return join(parts, ", ");
}

class Report {
 public:
  Report(ResourceChanges& changes, const DiffLimits& limits, const Job& job)
      : changes_(changes), limits_(limits), job_(job), patch_budget_(limits.max_patch_bytes) {}

  Result<void> add(const Counterparts<Object>& pair) {
    TRY(job_.context.check());
    const auto [before, after] = pair;
    FileChange& change = changes_.files.emplace_back(FileChange{
        .path = path_of(pair.either()), .before = state_of(before), .after = state_of(after)});
    if (before == nullptr) change.kind = ChangeKind::kAdded;
    if (after == nullptr) change.kind = ChangeKind::kRemoved;
    for (const Object* object : {before, after}) {
      if (object == nullptr || object->is_captured()) continue;
      note(quote(change.path) + " cannot be compared: it is " + object->omission);
      return {};
    }
    const bool both = before != nullptr && after != nullptr;
    if (both && !before->has_metadata_of(*after)) {
      note(quote(change.path) + ": " + describe_metadata(before->metadata, after->metadata));
    }
    if (both && !before->has_tags_of(*after)) {
      note(quote(change.path) + ": tag " + describe_metadata(before->tags, after->tags));
    }
    change.content_changed = !both || before->content != after->content;
    if (!change.content_changed) return {};
    const tree::Entry old_file = before != nullptr ? as_file(*before) : tree::Entry();
    const tree::Entry new_file = after != nullptr ? as_file(*after) : tree::Entry();
    if (both) TRY(data_files_.add_to(change, old_file, new_file));
    return tree::compare_lines(before != nullptr ? &old_file : nullptr,
                               after != nullptr ? &new_file : nullptr, change, patch_budget_, job_);
  }

  void finish() {
    if (unnoted_ > 0) changes_.notes.push_back("and " + count_of(unnoted_, "more such note"));
  }

 private:
  void note(std::string line) {
    if (changes_.notes.size() < limits_.max_rows) {
      changes_.notes.push_back(std::move(line));
    } else {
      ++unnoted_;
    }
  }

  ResourceChanges& changes_;
  const DiffLimits& limits_;
  const Job& job_;
  std::size_t patch_budget_;
  tree::DataFileDiffs data_files_{limits_, job_};
  std::uint64_t unnoted_ = 0;
};

}  // namespace

Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const Job& job) {
  ResourceChanges changes{.before = before.condition, .after = after.condition};
  Report report(changes, limits, job);
  for (const auto& pair : differences(before.objects, after.objects, job.scope)) {
    TRY(report.add(pair));
  }
  report.finish();
  return changes;
}

}  // namespace agents::s3
