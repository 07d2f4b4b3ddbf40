#include "workspace/hiding/conceal.hpp"

#include <algorithm>
#include <map>

#include "agents/database_handler.hpp"
#include "base/text.hpp"
#include "sql/hiding/messages.hpp"
#include "tree/hidden_paths.hpp"
#include "workspace/hiding/cells.hpp"
#include "workspace/hiding/patterns.hpp"

namespace agents::workspace {
namespace {

// What one resource hides.
class Veil {
 public:
  // Of a resource that has been removed, nobody can tell any more.
  Veil(UnitOfWork& unit, const std::string& resource)
      : unit_(unit),
        record_(find_record(unit, resource)),
        patterns_(record_ == nullptr ? std::vector<std::string>{"*"} : hidden_in(unit, *record_)),
        paths_(patterns_) {
    if (record_ == nullptr || patterns_.empty()) return;
    const std::vector<fs::path> roots = unit.data_paths(*record_);
    if (!roots.empty()) root_ = roots.front();
    is_database_ = unit.is_kind_of(*record_, "database");
  }

  [[nodiscard]] bool hides_anything() const { return !patterns_.empty(); }

  void cover(ResourceChanges& changes, Author author = Author::kAnybody) {
    if (!hides_anything()) return;
    const auto has_details = [](const ObjectChange& each) { return !each.details.empty(); };
    if (!changes.database.tables.empty() ||
        std::ranges::any_of(changes.database.objects, has_details)) {
      cells().apply(changes.database, author);
    }
    for (FileChange& file : changes.files) {
      if (!hides(file.path)) continue;
      if (!file.patch.empty()) file.details.emplace_back("its content is hidden");
      file.patch.clear();
      file.data = {};
      CellMask::of_everything().apply(file.database);
    }
  }

  void cover(Conflict& conflict) {
    if (!hides_anything()) return;
    if (is_database_) {
      cells().apply(conflict);
    } else if (conflict.kind != Conflict::Kind::kFile) {
      if (hides(conflict.database)) CellMask::of_everything().apply(conflict);
    } else if (hides(conflict.object)) {
      for (std::optional<Value>* side : {&conflict.base, &conflict.ours, &conflict.theirs}) {
        if (*side) *side = std::string(sql::kMask);
      }
    }
  }

  // Whether a command may hold hidden content: it names a hidden column or path, or adds rows to a
  // table that has such columns.
  [[nodiscard]] bool may_be_in(std::string_view command) const {
    if (!hides_anything()) return false;
    const sql::ColumnPatterns columns(patterns_);
    const std::string lower = to_lower(command);
    const bool adds_rows = contains(lower, "values") || contains(lower, "copy ");
    std::string word;
    for (const char c : std::string(command) + " ") {
      if (is_word_byte(c) || (!is_database_ && contains("./-", c))) {
        word += c;
        continue;
      }
      const std::string name = sql::folded(word);
      const bool is_hidden = is_database_ ? columns.singles_out(name) ||
                                                (adds_rows && columns.names_table(name)) ||
                                                columns.decide({}, name, "*") == true
                                          : paths_.hides(word);
      if (!std::exchange(word, {}).empty() && is_hidden) return true;
    }
    return false;
  }

 private:
  static const ResourceRecord* find_record(const UnitOfWork& unit, const std::string& name) {
    const auto found = std::ranges::find(unit.registered(), name, &ResourceRecord::name);
    return found == unit.registered().end() ? nullptr : &*found;
  }

  // A file resource is its own only child, and its conflicts have no path.
  bool hides(const std::string& path) const {
    if (root_.empty()) return path.empty() || paths_.hides(path);
    return paths_.hides_file(root_, path.empty() ? root_.filename().native() : path);
  }

  // Only the database itself knows what is made of its hidden columns.
  const CellMask& cells() {
    if (cells_) return *cells_;
    const auto read = [&]() -> Result<CellMask> {
      const BoundResource bound = TRY(unit_.bind(*record_));
      return CellMask(TRY(TRY(bound.require<DatabaseResourceHandler>("hiding"))->hidden_columns()));
    };
    return cells_.emplace(is_database_
                              ? without_exceptions(read).value_or(CellMask::of_everything())
                              : CellMask::of_everything());
  }

  UnitOfWork& unit_;
  const ResourceRecord* record_;
  std::vector<std::string> patterns_;
  tree::HiddenPaths paths_;
  fs::path root_;  // If it is on this machine.
  bool is_database_ = false;
  std::optional<CellMask> cells_;
};

void conceal_conflicts(UnitOfWork& unit, Conflicts& conflicts) {
  std::map<std::string, Veil> veils;
  for (Conflict& conflict : conflicts.listed) {
    veils.try_emplace(conflict.resource, unit, conflict.resource).first->second.cover(conflict);
  }
}

void mask_from(std::size_t place, std::string& text) {
  if (place == std::string::npos) return;
  text = std::string(trim(text.substr(0, place))) + " " + std::string(sql::kMask);
}

bool hides_any_column(const UnitOfWork& unit) {
  return std::ranges::any_of(unit.registered(), [&](const ResourceRecord& each) {
    return !each.hidden.empty() && unit.is_kind_of(each, "database");
  });
}

// Our own words quote paths and resources, so only what looks like an engine's is cut.
void conceal_rows_in(const UnitOfWork& unit, std::string& text, bool is_the_engines = false) {
  if ((is_the_engines || sql::quotes_a_row(text)) && hides_any_column(unit)) {
    text = CellMask::of_everything().without_values(text);
  }
}

}  // namespace

void conceal(UnitOfWork& unit, ResourceChanges& changes) {
  conceal_as(unit, changes.resource, changes);
}

void conceal_as(UnitOfWork& unit, const std::string& resource, ResourceChanges& changes) {
  Veil(unit, resource).cover(changes);
}

void conceal_written(UnitOfWork& unit, ResourceChanges& changes) {
  Veil(unit, changes.resource).cover(changes, Author::kThisView);
}

void conceal(UnitOfWork& unit, ChangeSet& changes) {
  for (ResourceChanges& each : changes.resources) conceal(unit, each);
}

void conceal(UnitOfWork& unit, RollbackResult& result) {
  conceal(unit, result.preview);
  conceal(unit, result.changes);
  conceal_conflicts(unit, result.conflicts);
  for (std::string& warning : result.warnings) conceal_rows_in(unit, warning);
}

void conceal(UnitOfWork& unit, CommitResult& result) {
  conceal(unit, result.changes);
  conceal_conflicts(unit, result.conflicts);
  for (std::string& warning : result.warnings) conceal_rows_in(unit, warning);
}

// Of SQL the part before its first value stays, and of any other command the program.
void conceal(UnitOfWork& unit, StepInfo& step) {
  const bool is_ours =
      step.command.starts_with("agents ") && step.kind != "run" && step.kind != "command";
  const auto is_in_it = [&](const std::string& name) {
    return Veil(unit, name).may_be_in(step.command);
  };
  if (is_ours || step.kind == "edit" || std::ranges::none_of(step.resources, is_in_it)) return;
  mask_from(step.command.find_first_of(step.kind == "write" ? "'=($\n" : " ="), step.command);
}

// The message of a tool call's checkpoint has the start of its command, after a colon.
void conceal(UnitOfWork& unit, std::vector<CheckpointInfo>& log) {
  std::map<std::string, Veil> veils;
  for (CheckpointInfo& checkpoint : log) {
    std::string& message = checkpoint.message;
    const std::size_t colon = message.find(": ");
    const auto is_in_it = [&](const CheckpointMember& member) {
      const Veil& veil = veils.try_emplace(member.resource, unit, member.resource).first->second;
      return veil.may_be_in(message) || (veil.hides_anything() && contains(message, "…"));
    };
    if (checkpoint.automatic && colon != std::string::npos &&
        std::ranges::any_of(checkpoint.members, is_in_it)) {
      mask_from(message.find_first_of(" =", colon + 2), message);
    }
  }
}

void conceal(UnitOfWork& unit, std::vector<StepInfo>& steps) {
  for (StepInfo& step : steps) conceal(unit, step);
}

void conceal(UnitOfWork& unit, Error& error) {
  if (!error.conflicts) {
    conceal_rows_in(unit, error.message);
    conceal_rows_in(unit, error.cause, error.code == ErrorCode::kEngine);
    return;
  }
  Conflicts conflicts = *error.conflicts;
  conceal_conflicts(unit, conflicts);
  // The cause repeats one of the reasons.
  for (std::size_t i = 0; i < conflicts.listed.size(); ++i) {
    const std::string& reason = error.conflicts->listed[i].reason;
    if (!reason.empty()) error.cause = replace_all(error.cause, reason, conflicts.listed[i].reason);
  }
  error.conflicts = std::make_shared<const Conflicts>(std::move(conflicts));
}

}  // namespace agents::workspace
