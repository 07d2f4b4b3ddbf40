#include "workspace/steps/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/codec.hpp"
#include "base/text.hpp"
#include "workspace/calls/call.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/narrowing.hpp"

namespace agents::workspace {
namespace {

using Touches = std::vector<Touch>;

constexpr std::size_t kMostPhrases = 4;
constexpr std::size_t kMostFilesByName = 3;

std::string words_for(const TableChange& table) {
  std::vector<std::string> counts;
  for (const auto& [count, verb] : {std::pair{table.inserted, " inserted"},
                                    {table.deleted, " deleted"},
                                    {table.updated, " updated"}}) {
    if (count > 0) counts.push_back(with_commas(count) + verb);
  }
  return table.name + ": " + join(counts, ", ");
}

std::string words_for(const ObjectChange& object) {
  const char* verb = object.kind == ChangeKind::kAdded ? "created" : "dropped";
  if (object.kind == ChangeKind::kModified) verb = object.type == "sequence" ? "moved" : "changed";
  return fmt::format("{} {} {}", object.type, object.name, verb);
}

void add_touches(const DatabaseChanges& changes, const std::string& path, Touches& touches) {
  for (const ObjectChange& object : changes.objects) {
    touches.push_back({object.type == "sequence" ? Touch::Kind::kCounter : Touch::Kind::kDefinition,
                       path, table_of(object), words_for(object)});
  }
  for (const TableChange& table : changes.tables) {
    touches.push_back({Touch::Kind::kRows, path, table.name, words_for(table)});
  }
}

Touches touches_in(const ResourceChanges& changes) {
  Touches touches;
  if (changes.before != changes.after) {
    touches.push_back(
        {.words = changes.resource + " is now " + std::string(to_string(changes.after))});
  }
  add_touches(changes.database, {}, touches);
  for (const FileChange& file : changes.files) {
    add_touches(file.database, file.path, touches);
    if (file.kind == ChangeKind::kModified && !file.database.empty()) continue;
    touches.push_back({is_folder(file) ? Touch::Kind::kFolder : Touch::Kind::kFile,
                       file.path,
                       {},
                       std::string(to_string(file.kind))});
  }
  for (const RepositoryChange& repository : changes.repositories) {
    if (repository.index_only) continue;
    touches.push_back({Touch::Kind::kFolder, repository.path, {}, "modified"});
  }
  return touches;
}

std::string encoded(const Touches& touches) {
  Encoder out;
  for (const Touch& each : touches)
    out.choice(each.kind).text(each.path).text(each.table).text(each.words);
  return out.take();
}

Result<Touches> decode_touches(std::string_view bytes) {
  Decoder in(bytes);
  const auto text = [&] { return std::string(in.text()); };
  Touches touches;
  while (!in.at_end())
    touches.push_back({in.choice(Touch::Kind::kCounter), text(), text(), text()});
  TRY(in.finish("summary"));
  return touches;
}

Result<Touches> compare_afresh(UnitOfWork& unit, const StepPart& part, const Manifest& after,
                               const Context& context) {
  const ResourceChanges changes = TRY(changes_of(unit, part, {0, 0}, context));
  if (!changes.empty()) return touches_in(changes);
  const Job job{*TRY(unit.store(context)), part.before.scope, context};
  if (TRY(is_same_state(TRY(unit.bind_detached(part.before)), part.before.manifest, after, job))) {
    return {};
  }
  return Touches{{.words = part.before.name + " changed in a way that the diff cannot show"}};
}

// A restricted view may see less of a folder than others, so it neither adds to what they have
// found nor is told of it.
Result<Touches> all_touches(UnitOfWork& unit, const RecordedStep& step, const StepPart& part,
                            const Context& context) {
  if (!part.after) {
    return Touches{
        {.words = is_call_kind(step.kind) ? "it has not ended" : "its outcome is not recorded"}};
  }
  if (part.after->state == part.before.manifest.state) return {};
  const bool is_shared = !unit.is_restricted() || unit.secret_files().empty();
  const std::string& resource = part.row.resource_id;
  if (const auto bytes =
          is_shared ? TRY(unit.catalog().summary(step.id, resource)) : std::nullopt) {
    if (auto touches = decode_touches(*bytes)) return touches;
  }
  auto touches = compare_afresh(unit, part, *part.after, context);
  TRY(context.check());
  if (!touches) return Touches{{.words = unit.describe(touches.error())}};
  if (is_shared) {
    std::ignore =
        unit.catalog().set_summary(step.operation.number, step.id, resource, encoded(*touches));
  }
  return touches;
}

bool is_of_path(const Touch& touch) {
  return touch.kind == Touch::Kind::kFile || touch.kind == Touch::Kind::kFolder;
}

// A folder is not worth a word beside its files.
std::vector<std::string> phrases_for_paths(Touches paths) {
  const bool has_files = std::ranges::count(paths, Touch::Kind::kFile, &Touch::kind) > 0;
  if (has_files)
    std::erase_if(paths, [](const Touch& each) { return each.kind != Touch::Kind::kFile; });
  std::vector<std::string> phrases;
  std::map<std::string, std::uint64_t> counts;
  for (const Touch& each : paths) {
    ++counts[each.words];
    if (paths.size() > kMostFilesByName) continue;
    phrases.push_back(fmt::format("{}{} {}", each.path, has_files ? "" : "/", each.words));
  }
  if (!phrases.empty()) return phrases;
  for (const auto& [verb, count] : counts) {
    phrases.push_back(count_of(count, has_files ? "file" : "folder") + " " + verb);
  }
  return phrases;
}

}  // namespace

Result<Touches> touches_of(UnitOfWork& unit, const RecordedStep& step, const StepPart& part,
                           const Selection& selection, const Context& context) {
  Touches touches = TRY(all_touches(unit, step, part, context));
  Narrowing narrowing(unit, part.before, selection);
  std::erase_if(touches, [&](const Touch& touch) {
    if (touch.kind == Touch::Kind::kResource) return !narrowing.takes_rest();
    return is_of_path(touch) ? !narrowing.takes_file(touch.path, touch.kind == Touch::Kind::kFolder)
                             : !narrowing.takes_table(touch.path, touch.table);
  });
  return touches;
}

void remember_touches(const UnitOfWork& unit, const catalog::Operation& operation,
                      const std::string& resource_id, const ResourceChanges& changes) {
  if (changes.empty() || unit.is_restricted()) return;
  std::ignore = unit.catalog().set_summary(operation.number, operation.id, resource_id,
                                           encoded(touches_in(changes)));
}

std::string summarize(const ResourceChanges& changes) {
  return summarize(touches_in(changes));
}

std::string summarize(Touches touches) {
  // Counters move with rows, so they are only named if nothing else has changed.
  const auto is_counter = [](const Touch& each) { return each.kind == Touch::Kind::kCounter; };
  if (!std::ranges::all_of(touches, is_counter)) std::erase_if(touches, is_counter);
  std::ranges::stable_sort(touches, {}, [](const Touch& each) {
    const bool is_part_of_table =
        each.kind == Touch::Kind::kDefinition && !each.words.starts_with("table ");
    return is_part_of_table ? Touch::Kind::kCounter : each.kind;
  });
  std::vector<std::string> phrases;
  Touches paths;
  for (Touch& each : touches) {
    if (is_of_path(each)) {
      paths.push_back(std::move(each));
    } else {
      phrases.push_back(std::move(each.words));
    }
  }
  phrases.erase(std::ranges::unique(phrases).begin(), phrases.end());
  if (phrases.size() > kMostPhrases) {
    const std::size_t more = phrases.size() - (kMostPhrases - 1);
    phrases.resize(kMostPhrases);
    phrases.back() = count_of(more, "more change");
  }
  std::ranges::move(phrases_for_paths(std::move(paths)), std::back_inserter(phrases));
  return join(phrases, "; ");
}

Result<ResourceChanges> changes_of(UnitOfWork& unit, const StepPart& part, const DiffLimits& limits,
                                   const Context& context) {
  const catalog::Member& member = part.before;
  const Scope scope = unit.is_restricted()
                          ? merged(member.scope, guarded_below(unit, member.location))
                          : member.scope;
  return compare(TRY(unit.bind_detached(member)), member.manifest,
                 part.after.value_or(member.manifest), limits,
                 {*TRY(unit.store(context)), scope, context});
}

}  // namespace agents::workspace
