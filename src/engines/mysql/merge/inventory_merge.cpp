#include "engines/mysql/merge/inventory_merge.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/merge/dependencies.hpp"
#include "engines/mysql/merge/order.hpp"
#include "engines/mysql/merge/table_merger.hpp"
#include "engines/mysql/schema/table_parts.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;
using Versions = Three<const Definition*>;

// They can be beyond 63 bits.
bool is_below(const std::string& one, const std::string& other) {
  if (one.starts_with('-') || other.starts_with('-'))
    return parse_integer(one) < parse_integer(other);
  return std::pair(one.size(), one) < std::pair(other.size(), other);
}

const std::string& owner_of(const Definition& object) {
  return object.table.empty() ? object.name : object.table;
}

// Triggers fire together if this is the same.
std::string occasion_of(const Definition& trigger) {
  const Tokens tokens = tokens_of(trigger);
  const auto timing = std::ranges::adjacent_find(tokens, [](const auto& a, const auto& b) {
    return a.is_one_of("BEFORE AFTER") && b.is_one_of("INSERT UPDATE DELETE");
  });
  const bool is_before = timing != tokens.end() && timing->is("BEFORE");
  return (is_before ? "BEFORE " : "AFTER ") + trigger.event + " " + trigger.table;
}

class InventoryMerger {
 public:
  InventoryMerger(const Three<const State*>& states, Merge& merge, const Server& server,
                  const Job& job)
      : states_(states), merge_(merge), server_(server), job_(job) {
    for (const Role role : kRoles) {
      for (const Definition& object : states[role]->inventory.objects)
        objects_[{object.type, object.name}][role] = &object;
    }
  }

  Result<State> run() {
    const Inventory& ours = states_.ours->inventory;
    result_.inventory = {.exists = true, .options = merged_options(), .unseen = ours.unseen};
    is_exact_ =
        !merge_.selection.cuts_tables() &&
        std::ranges::all_of(objects_, [&](const auto& each) { return is_as_in_base(each.second); });
    // Tables come before what belongs to them.
    for (const auto& [identity, versions] : objects_) {
      if (identity.first == kTable) {
        TRY(add_table(identity.second, versions));
      } else {
        add_object(identity.first, versions);
      }
    }
    check_dependencies(result_.inventory, ours, states_.theirs->inventory, merge_);
    number_triggers();
    result_.inventory.objects = in_creation_order(std::move(result_.inventory.objects));
    return std::move(result_);
  }

 private:
  std::string merged_options() {
    rows::Texts texts;
    for (const Role role : kRoles) texts[role] = states_[role]->inventory.options;
    const Role role = merge_.selection.empty()
                          ? rows::merge_definition("setting", "database defaults", texts, merge_)
                          : Role::kOurs;
    return states_[role]->inventory.options;
  }

  bool is_as_in_base(const Versions& versions) const {
    const Definition& object = any_of_them(versions);
    if (!Merge{.volatiles = merge_.volatiles}.takes_table({owner_of(object)})) return true;
    if (versions.base == nullptr || versions.ours == nullptr) return versions.base == versions.ours;
    const rows::Table* old_rows = states_.base->table(object.name);
    const rows::Table* new_rows = states_.ours->table(object.name);
    if (!object.is_table() || old_rows == nullptr || new_rows == nullptr)
      return *versions.base == *versions.ours;
    if (old_rows->excluded || new_rows->excluded) return versions.base->text == versions.ours->text;
    return *versions.base == *versions.ours && old_rows->sum() == new_rows->sum();
  }

  // What the login could not see in some state may have been there, and be anything.
  bool takes_part(const Versions& versions) {
    const Definition& object = any_of_them(versions);
    const bool is_named = object.type == kView || !object.engine.empty() || !object.table.empty();
    const bool is_chosen =
        is_named ? merge_.takes_table({owner_of(object)}) : merge_.selection.empty();
    return is_chosen && (object.is_table() || !merge_.selection.cuts_tables()) &&
           std::ranges::none_of(kRoles, [&](Role role) {
             return versions[role] != nullptr
                        ? versions[role]->text.empty()
                        : states_[role]->inventory.unseen.contains(object.type);
           });
  }

  Result<void> add_table(const std::string& name, const Versions& versions) {
    const bool is_merged = takes_part(versions);
    MergedTable table = is_merged ? TRY(merge_table(name, states_, merge_, server_, job_))
                                  : table_in(*states_.ours, name);
    if (!table.definition) return {};
    // Of two tables that only share their name, the result has one whole.
    const bool is_either = versions.base == nullptr && versions.ours != nullptr &&
                           versions.theirs != nullptr &&
                           versions.ours->text != versions.theirs->text;
    if (is_merged && !is_either) {
      const auto counts = [](const TableParts::Column& column) { return column.counts; };
      const bool is_left_out = versions.ours != nullptr && (!table.rows || table.rows->excluded);
      const std::string counter = is_left_out ? versions.ours->counter : merged_counter(versions);
      table.definition->counter =
          std::ranges::any_of(TableParts::of(table.definition->text).columns, counts)
              ? std::max(counter, std::string("1"), is_below)
              : "";
    }
    result_.inventory.objects.push_back(std::move(*table.definition));
    if (table.rows) result_.tables.push_back(std::move(*table.rows));
    return {};
  }

  std::string merged_counter(const Versions& versions) const {
    Three<std::string> at;
    for (const Role role : kRoles)
      at[role] = versions[role] != nullptr ? versions[role]->counter : "";
    if (at.ours.empty() || at.theirs.empty()) return at.ours + at.theirs;
    if (is_exact_ || (merge_.resumes && at.ours == at.base)) return at.theirs;
    const bool descends =
        versions.ours->type == kSequence && contains(versions.ours->text, " increment by -");
    const bool is_further = descends ? is_below(at.theirs, at.ours) : is_below(at.ours, at.theirs);
    return is_further && at.theirs != at.base ? at.theirs : at.ours;
  }

  void add_object(ObjectType type, const Versions& versions) {
    const bool is_merged = takes_part(versions) && !stays_with_its_table(versions);
    rows::Texts texts;
    for (const Role role : kRoles) {
      if (versions[role] == nullptr) continue;
      Definition unplaced = *versions[role];
      unplaced.position.clear();
      texts[role] = shown_text(unplaced);
    }
    const Role role = is_merged ? rows::merge_definition(keyword_of(type),
                                                         any_of_them(versions).name, texts, merge_)
                                : Role::kOurs;
    if (versions[role] == nullptr) return;
    Definition& object = result_.inventory.objects.emplace_back(*versions[role]);
    if (!is_merged) return;
    object.counter = merged_counter(versions);
    // What broke it is taken back with the rest.
    if (versions.base != nullptr && versions.base->broken && texts.theirs == texts[role])
      object.broken = object.broken && versions.theirs->broken;
  }

  // Its table was to come or go, and a conflict has kept it from that.
  bool stays_with_its_table(const Versions& versions) const {
    const std::string& table = any_of_them(versions).table;
    const auto has_it = [&](const State& state) {
      return state.inventory.find(kTable, table) != nullptr;
    };
    return !table.empty() && has_it(*states_.base) != has_it(*states_.theirs) &&
           has_it(result_) != has_it(*states_.theirs);
  }

  void number_triggers() {
    std::map<std::string, Three<std::vector<std::string>>> orders;
    for (const Role role : kRoles) {
      for (const Definition& object : states_[role]->inventory.objects) {
        if (object.type == kTrigger) orders[occasion_of(object)][role].push_back(object.name);
      }
    }
    std::map<std::pair<std::string, std::string>, Definition*> triggers;
    for (Definition& object : result_.inventory.objects) {
      if (object.type == kTrigger && merge_.takes_table({object.table}))
        triggers[{occasion_of(object), object.name}] = &object;
    }
    for (auto& [occasion, order] : orders) {
      if (merge_.selection.cuts_tables()) order.base = order.theirs = order.ours;
      int position = 0;
      for (const std::string& name : merged_order(order)) {
        const auto found = triggers.find({occasion, name});
        if (found != triggers.end()) found->second->position = std::to_string(++position);
      }
    }
  }

  const Three<const State*>& states_;
  Merge& merge_;
  const Server& server_;
  Job job_;
  std::map<std::pair<ObjectType, std::string>, Versions> objects_;
  bool is_exact_ = false;  // Nothing has changed since the base.
  State result_;
};

}  // namespace

Result<State> merge_objects(const Three<const State*>& states, Merge& merge, const Server& server,
                            const Job& job) {
  return InventoryMerger(states, merge, server, job).run();
}

}  // namespace agents::engines::mysql
