#include "engines/mysql/merge/constraints.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/merge/fit.hpp"
#include "engines/mysql/merge/violations.hpp"
#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {
namespace {

// The merge has matched its rows by these very numbers. An opaque key is left to the server's own
// check, which is never off.
bool needs_no_query(const TableParts::Key& key, const rows::Table& table) {
  const auto is_number = [&](std::size_t i) {
    return table.columns[i].kind == rows::ValueKind::kInteger;
  };
  return (key.columns == table.key_names() && std::ranges::all_of(table.key, is_number)) ||
         has_opaque_key(key.text);
}

class ConstraintCheck {
 public:
  ConstraintCheck(Link& locked, Link& other, const State& present, const State& theirs,
                  const State& goal, Merge& merge, const Job& job)
      : locked_(locked),
        other_(other),
        present_(present),
        theirs_(theirs),
        goal_(goal),
        merge_(merge),
        job_(job) {}

  // All that is to be asked comes first, so that each table is loaded once.
  Result<void> run() {
    for (const Definition& table : goal_.inventory.objects) {
      if (!table.is_table() || !has_own_rows(table)) continue;
      const TableParts parts = TableParts::of(table.text);
      TRY(plan_own_rules(table, parts));
      for (const TableParts::ForeignKey& key : parts.foreign_keys)
        plan_foreign_key(table.name, key);
    }
    for (const auto& [table, question] : questions_)
      TRY(retitled(question(), "cannot check the constraints of the table " + quote(table)));
    return {};
  }

 private:
  bool is_as_in(const State& side, const std::string& table) const {
    const Definition* wanted = goal_.inventory.find(ObjectType::kTable, table);
    const Definition* known = side.inventory.find(ObjectType::kTable, table);
    if (wanted == nullptr || known == nullptr || known->text != wanted->text) return false;
    const rows::Table* rows = covered_rows(goal_, *wanted, job_.scope);
    if (rows == nullptr) return &side == &present_;
    return side.table(table) != nullptr && side.table(table)->sum() == rows->sum();
  }

  // Null unless the present has the table.
  const Definition* live(const std::string& table) const {
    return present_.inventory.find(ObjectType::kTable, table);
  }

  bool is_old(const std::string& table, const TableParts::Rule& rule) const {
    return live(table) != nullptr && contains(live(table)->text, rule.text);
  }

  void ask(const std::string& table, const std::vector<std::string>& columns,
           std::function<Result<void>()> question = {}) {
    columns_[table].insert(columns_[table].end(), columns.begin(), columns.end());
    if (question) questions_.emplace_back(table, std::move(question));
  }

  Result<const Prospect*> prospect_of(const std::string& table) {
    auto known = prospects_.find(table);
    if (known != prospects_.end()) return &known->second;
    Prospect loaded =
        TRY(Prospect::load(locked_, table, columns_[table], present_, goal_, true, job_));
    return &prospects_.emplace(table, std::move(loaded)).first->second;
  }

  Result<void> plan_own_rules(const Definition& table, const TableParts& parts) {
    const rows::Table* rows = covered_rows(goal_, table, job_.scope);
    const std::string& name = table.name;
    if (rows == nullptr || is_as_in(present_, name) || is_as_in(theirs_, name)) return {};
    const bool is_defined_alike = live(name) != nullptr && live(name)->text == table.text;
    TRY(check_nulls(parts, *rows, is_defined_alike ? present_.table(name) : nullptr, merge_, job_));
    for (const TableParts::Key& key : parts.keys) {
      if (!key.unique || needs_no_query(key, *rows)) continue;
      ask(name, key.columns, [this, &name, key]() -> Result<void> {
        return find_duplicates(locked_, *TRY(prospect_of(name)), key, is_old(name, key), merge_);
      });
    }
    for (const TableParts::Check& check : parts.checks) {
      ask(name, check.columns, [this, &name, check]() -> Result<void> {
        return find_failures(locked_, *TRY(prospect_of(name)), check, is_old(name, check), merge_);
      });
    }
    return {};
  }

  void plan_foreign_key(const std::string& child, const TableParts::ForeignKey& key) {
    const bool is_remote = !key.database.empty();
    const auto are_as_in = [&](const State& side) {
      return is_as_in(side, child) && (is_remote ? &side == &present_ : is_as_in(side, key.parent));
    };
    if (are_as_in(present_) || are_as_in(theirs_)) return;
    if (is_remote) {
      ask(child, {}, [this, &child, key] { return check_remote_parent(child, key); });
      return;
    }
    // One that refers to nothing did so before, or has been reported.
    if (!has_columns(goal_, key)) return;
    ask(key.parent, key.parent_columns);
    ask(child, key.columns, [this, &child, key]() -> Result<void> {
      const Prospect* parent = TRY(prospect_of(key.parent));
      return find_orphans(locked_, *TRY(prospect_of(child)), key, parent,
                          is_old(child, key) && has_columns(present_, key), merge_);
    });
  }

  static bool has_columns(const State& state, const TableParts::ForeignKey& key) {
    const Definition* parent = state.inventory.find(ObjectType::kTable, key.parent);
    if (parent == nullptr || !has_own_rows(*parent)) return false;
    const TableParts parts = TableParts::of(parent->text);
    return std::ranges::all_of(key.parent_columns,
                               [&](const auto& name) { return parts.column(name) != nullptr; });
  }

  // The session that holds our tables can read no others, and the other one cannot read ours.
  Result<void> check_remote_parent(const std::string& child, const TableParts::ForeignKey& key) {
    const bool was_there = is_old(child, key);
    const Prospect rows =
        TRY(Prospect::load(other_, child, key.columns, present_, goal_, was_there, job_));
    return find_orphans(other_, rows, key, nullptr, was_there, merge_);
  }

  Link& locked_;
  Link& other_;
  const State& present_;
  const State& theirs_;
  const State& goal_;
  Merge& merge_;
  Job job_;
  std::map<std::string, std::vector<std::string>> columns_;  // Those that are asked about.
  std::vector<std::pair<std::string, std::function<Result<void>()>>> questions_;
  std::map<std::string, Prospect> prospects_;
};

}  // namespace

Result<void> check_constraints(Link& locked, Link& other, const State& present, const State& theirs,
                               const State& goal, Merge& merge, const Job& job) {
  TRY(ConstraintCheck(locked, other, present, theirs, goal, merge, job).run());
  return locked.run("COMMIT");
}

}  // namespace agents::engines::mysql
