#include "engines/mysql/restore/stage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {
namespace {

std::multiset<std::string_view> parts_of_table(std::string_view create_table) {
  const TableText text(create_table);
  std::multiset<std::string_view> parts = {text.options()};
  for (const TableText::Element& element : text.elements()) parts.insert(element.text);
  return parts;
}

Result<bool> has_rows_beyond_utc(const rows::Table& table, const Job& job) {
  bool found = false;
  const auto look = [&](std::string_view line) {
    found = found || !line.ends_with("\t\\N");
    return Result<void>();
  };
  if (!has_zone_column(table)) return false;
  TRY(rows::read_pieces(table.pieces, look, job));
  return found;
}

// Does `work`, and if the table may need it, once more with signed subtraction.
Result<void> under_either_subtraction(Link& link, const Definition& table,
                                      const std::function<Result<void>(bool again)>& work) {
  auto done = work(false);
  if (done || done.error().code != ErrorCode::kEngine || !subtracts_unsigned(table)) return done;
  TRY(pin_settings(link));
  TRY(link.run("SET sql_mode = CONCAT(@@sql_mode, ',NO_UNSIGNED_SUBTRACTION')"));
  TRY(work(true));
  return pin_settings(link);
}

}  // namespace

Stage::Stage(Link& link, const Plan& plan, const State& present, const State& target,
             const Job& job)
    : link_(link), plan_(plan), present_(present), target_(target), job_(job) {
  for (const Definition& object : present.inventory.objects)
    taken_checks_.merge(names_of_checks(object));
}

Result<void> Stage::create() {
  adds_keys_ =
      TRY(link_.value("SELECT 0 /*!80030 OR @@sql_generate_invisible_primary_key */")) == "1";
  for (const Definition* relation : plan_.creates) {
    if (relation->engine.empty()) continue;
    replacements_.push_back(TRY(create(*relation)));
    stand_ins_[relation->name] = replacements_.back().draft.name;
  }
  return {};
}

Result<Replacement> Stage::create(const Definition& relation) {
  // An archive takes no id below its counter.
  const bool counts = relation.is_table() && relation.engine != "ARCHIVE";
  Draft draft = TRY(retitled(build(relation, counts ? counter_for(relation) : ""),
                             "cannot create the " + relation.label()));
  return Replacement{&relation, std::move(draft)};
}

std::optional<std::string> Stage::stand_in_for(const std::string& table) {
  const auto [known, is_new] = stand_ins_.try_emplace(table);
  const Definition* staying = is_new ? target_.inventory.find(ObjectType::kTable, table) : nullptr;
  if (staying == nullptr || !has_own_rows(*staying)) return known->second;
  if (const auto copy = build(*staying, "")) known->second = copy->name;
  return known->second;
}

Result<Draft> Stage::build(const Definition& relation, const std::string& counter) {
  Draft draft = Draft::of(relation, link_.product(), taken_checks_);
  Draft first = draft;
  if (!counter.empty()) first.options.insert(0, " AUTO_INCREMENT=" + counter);
  // Only an administrator can turn that off, but a table that comes from another engine gets none.
  const bool is_keyless = adds_keys_ && relation.engine == "InnoDB" &&
                          std::ranges::none_of(draft.elements, [](const std::string& element) {
                            return element.starts_with("PRIMARY KEY");
                          });
  std::string text = without_inherited_collations(first.create_statement());
  if (is_keyless) {
    TRY(link_.run(fmt::format("CREATE TABLE {0} ({0} INT) ENGINE = MEMORY", draft.name)));
    text.insert(text.size() - TableText(text).options().size(), ",");
    text.replace(0, text.find('('),
                 fmt::format("ALTER TABLE {0} DROP COLUMN {0}, ADD ", draft.name));
  }
  Result<void> unwarned;
  const auto run_create = [&](bool /*again*/) -> Result<void> {
    TRY(link_.run(text));
    unwarned = link_.check_warnings();
    return {};
  };
  TRY(under_either_subtraction(link_, relation, run_create));
  // Some definitions are accepted with a warning every time. Others were changed on the way in.
  if (!unwarned && relation.is_table() && !TRY(is_as_drafted(draft)))
    return Failure(unwarned.error());
  return draft;
}

Result<bool> Stage::is_as_drafted(const Draft& draft) {
  Definition built{.name = draft.name};
  TRY(show(link_, built));
  TRY(complete_definition(link_, built));
  return parts_of_table(built.text) == parts_of_table(draft.create_statement());
}

Result<void> Stage::try_foreign_keys() {
  std::set<std::string> replaced;
  for (const Replacement& each : replacements_) replaced.insert(each.target->name);
  for (const Definition& table : target_.inventory.objects) {
    if (replaced.empty() || !table.is_table()) continue;
    std::vector<Draft::ForeignKey> keys = Draft::of(table, link_.product(), {}).foreign_keys;
    std::erase_if(keys, [&](const Draft::ForeignKey& key) {
      return !replaced.contains(table.name) && !replaced.contains(key.parent);
    });
    TRY(retitled(try_keys(table.name, keys),
                 "cannot create a foreign key of the " + table.label()));
  }
  return {};
}

Result<void> Stage::try_keys(const std::string& table, const std::vector<Draft::ForeignKey>& keys) {
  const std::optional<std::string> child = keys.empty() ? std::nullopt : stand_in_for(table);
  if (!child) return {};
  std::vector<std::string> additions;
  std::vector<std::string> removals;
  for (const Draft::ForeignKey& key : keys) {
    const std::string name = new_stand_in_name();
    // A key may refer to a table that is missing.
    const std::string parent = key.parent.empty() ? "" : stand_in_for(key.parent).value_or(name);
    additions.push_back(
        fmt::format("ADD CONSTRAINT {} {}{}{}", name, key.before, parent, key.after));
    removals.push_back("DROP FOREIGN KEY " + name);
  }
  TRY(link_.run(fmt::format("ALTER TABLE {} {}", *child, join(additions, ", "))));
  return link_.run(fmt::format("ALTER TABLE {} {}", *child, join(removals, ", ")));
}

Result<void> Stage::fill() {
  for (const Replacement& replacement : replacements_) {
    TRY(about_rows_of(*replacement.target, link_, fill(replacement)));
  }
  return {};
}

Result<void> Stage::fill(const Replacement& replacement) {
  const Definition& relation = *replacement.target;
  if (const rows::Table* rows = covered_rows(target_, relation, job_.scope)) {
    const std::string& name = replacement.draft.name;
    const auto write = [&](bool again) -> Result<void> {
      // That also makes the server open it anew, and so read its expressions under this mode.
      if (again) TRY(link_.run("TRUNCATE " + name));
      if (again && !relation.counter.empty()) {
        TRY(Editor(link_).set_counter({.name = name, .counter = counter_for(relation)}));
      }
      return fill_table(link_, name, *rows, job_);
    };
    TRY(under_either_subtraction(link_, relation, write));
    if (!rows->pieces.empty()) TRY(link_.run("ANALYZE TABLE " + name));
  }
  if (relation.counter.empty() || (relation.is_table() && relation.engine != "ARCHIVE")) return {};
  return Editor(link_).set_counter(
      {.type = relation.type, .name = replacement.draft.name, .counter = counter_for(relation)});
}

Result<void> Stage::try_rows(const KeptTable& table) {
  const std::optional<std::string> name = stand_in_for(table.wanted->name);
  if (!name) return {};
  rows::Table coming = *table.wanted_rows;
  std::set<rows::RowSum> known;
  for (const rows::Piece& piece : table.rows.pieces) known.insert(piece.sum);
  std::erase_if(coming.pieces, [&](const rows::Piece& piece) { return known.contains(piece.sum); });
  return about_rows_of(*table.now, link_, fill_table(link_, *name, coming, job_));
}

Result<void> Stage::claim_names_of_checks(const ChangeLocked& change) {
  for (Replacement& replacement : replacements_) {
    const Definition& table = *replacement.target;
    const rows::Table* rows = covered_rows(target_, table, job_.scope);
    if (!replacement.draft.renames_checks || rows == nullptr) continue;
    if (!subtracts_unsigned(table) && !TRY(has_rows_beyond_utc(*rows, job_))) continue;
    const std::set<std::string> wanted = names_of_checks(table);
    for (const Definition* old : plan_.drops) {
      for (const std::string& name : names_of_checks(*old)) {
        if (!wanted.contains(name) || taken_checks_.erase(name) == 0) continue;
        TRY(change(*old,
                   fmt::format("ALTER {} DROP CHECK {}", old->reference(), quote_name(name))));
      }
    }
    TRY(link_.run("DROP TABLE " + replacement.draft.name));
    replacement = TRY(create(table));
    TRY(about_rows_of(table, link_, fill(replacement)));
  }
  return {};
}

// The count of an excluded table goes on.
const std::string& Stage::counter_for(const Definition& relation) const {
  const Definition* old = present_.inventory.find(ObjectType::kTable, relation.name);
  const bool goes_on = relation.is_table() && old != nullptr && !relation.counter.empty() &&
                       covered_rows(target_, relation, job_.scope) == nullptr;
  return goes_on ? old->counter : relation.counter;
}

}  // namespace agents::engines::mysql
