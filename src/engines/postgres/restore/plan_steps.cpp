#include "engines/postgres/restore/plan_steps.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "engines/postgres/restore/table_amendment.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/undumped.hpp"

namespace agents::engines::postgres {
namespace {

bool is_one_of(const Vertex& vertex, std::initializer_list<std::string_view> types) {
  return std::ranges::count(types, vertex.entry->type) > 0;
}

bool is_relation(const Vertex& vertex) {
  return is_one_of(vertex, {"TABLE", "VIEW", "MATERIALIZED VIEW", "SEQUENCE"});
}

// To create or drop it takes no lock on what it needs that would keep a reader out.
bool spares_readers(const Vertex& vertex) {
  return is_one_of(vertex, {"ACL", "COMMENT", "VIEW", "MATERIALIZED VIEW", "FUNCTION", "PROCEDURE",
                            "STATISTICS", "PUBLICATION TABLE", "SEQUENCE OWNED BY"});
}

// Attached to a table that has its indexes, a partition would get its own before their turn.
bool attaches_late(const Vertex& vertex) {
  return vertex.is("TABLE ATTACH") && std::ranges::any_of(vertex.needs, [](const Vertex* needed) {
           return needed->is("TABLE") && !needed->stale;
         });
}

bool indexes_a_late_partition(const Vertex& vertex) {
  const auto is_late_partition = [](const Vertex* table) {
    return table->stale && std::ranges::any_of(table->needed_by, [&](const Vertex* user) {
             return attaches_late(*user) && is_partition_of(*user, *table);
           });
  };
  return is_one_of(vertex, {"INDEX", "CONSTRAINT"}) &&
         std::ranges::any_of(vertex.needs, is_late_partition);
}

bool is_about_event_trigger(const Vertex& vertex) {
  return vertex.is("EVENT TRIGGER") ||
         (vertex.is("COMMENT") && vertex.entry->tag.starts_with("EVENT TRIGGER "));
}

// What a value can name is created ahead of the rest that follows the rows.
bool goes_with_indexes(const Vertex& vertex) {
  return is_one_of(vertex, {"INDEX", "CONSTRAINT", "FUNCTION", "VIEW", "MATERIALIZED VIEW"}) &&
         std::ranges::none_of(vertex.needs, &Vertex::after_indexes);
}

class StepOrder {
 public:
  StepOrder(Graph& present, Graph& target, const PlanOptions& options)
      : present_(present), target_(target), options_(options) {
    for (const Vertex& vertex : target) {
      if (vertex.stale) created_.emplace(vertex.entry->identity(), vertex.entry);
    }
  }

  SchemaPlan run() {
    for (const Vertex& vertex : std::views::reverse(present_)) {
      if (vertex.stale) {
        undo(vertex);
      } else if (vertex.amendment) {
        add_steps(vertex, vertex.amendment->undo, plan_.undo);
        lock(vertex);
      }
    }
    for (Vertex& vertex : target_) {
      if (vertex.is(kInvalidIndex)) continue;
      vertex.stale ? create(vertex) : keep(vertex);
    }
    const auto after_indexes = std::ranges::find_if(plan_.after_rows, [](const Entry* entry) {
      return entry->type != "INDEX" && entry->type != "CONSTRAINT" &&
             entry->type != "CHECK CONSTRAINT" && entry->type != "COMMENT";
    });
    plan_.after_rows.insert(after_indexes, attachments_.begin(), attachments_.end());
    std::ranges::copy(grants_, std::back_inserter(plan_.after_rows));
    for (const Steps* steps : {&published_indexes_, &publishing_})
      std::ranges::copy(*steps, std::back_inserter(plan_.before_rows));
    plan_.indexes.insert(plan_.indexes.begin(), constraints_.begin(), constraints_.end());
    return std::move(plan_);
  }

 private:
  using Steps = std::vector<const Entry*>;

  // `present` is a vertex of the present.
  void lock(const Vertex& present) {
    if (is_relation(present)) plan_.locked.insert(std::to_string(present.entry->oid));
  }

  void add_steps(const Vertex& vertex, const std::vector<std::string>& statements, Steps& steps) {
    for (const std::string& statement : statements) {
      Entry step{.type = std::string(kAlteration),
                 .tag = name_of(*vertex.entry),
                 .owner = vertex.entry->owner};
      if (!vertex.is("TABLE")) step = *vertex.entry;
      (&steps == &plan_.undo ? step.drop : step.create) = statement;
      steps.push_back(&plan_.amendments.emplace_back(std::move(step)));
    }
  }

  void undo(const Vertex& vertex) {
    lock(vertex);
    for (const Vertex* needed : vertex.needs) {
      if (!spares_readers(vertex)) lock(*needed);
    }
    const std::string name = name_of(*vertex.entry);
    const auto successor = created_.find(vertex.entry->identity());
    if (successor != created_.end() && is_one_of(vertex, {"TYPE", "DOMAIN"}))
      plan_.remade_types.insert(name);
    if (successor != created_.end() && vertex.is("TABLE")) {
      plan_.rebuilt_tables.insert(name);
      if (options_.subscribed.contains(name)) {
        refit(vertex, *successor->second);
        return;
      }
    }
    plan_.undo.push_back(vertex.entry);
  }

  // A subscription knows its tables by their ids.
  void refit(const Vertex& table, const Entry& wanted) {
    const auto steps = is_partition(table) ? std::nullopt : refit_table(*table.entry, wanted);
    if (!steps) {
      plan_.unsubscribed.insert(name_of(wanted));
      return;
    }
    add_steps(table, steps->undo, plan_.undo);
    refits_[&wanted] = steps->before_rows;
    if (wanted.owner != table.entry->owner) plan_.new_owners.push_back(&wanted);
  }

  void keep(const Vertex& vertex) {
    if (vertex.entry->owner != vertex.twin->entry->owner && !set_owner(*vertex.entry).empty()) {
      plan_.new_owners.push_back(vertex.entry);
      lock(*vertex.twin);
    }
    if (!vertex.amendment) return;
    if (vertex.is("TABLE") || vertex.is("SEQUENCE"))
      plan_.altered_tables.insert(name_of(*vertex.entry));
    add_steps(vertex, vertex.amendment->before_rows,
              vertex.entry->after_rows ? plan_.after_rows : plan_.before_rows);
    add_steps(vertex, vertex.amendment->after_rows, constraints_);
  }

  void create(Vertex& vertex) {
    for (const Vertex* needed : vertex.needs) {
      const bool admits_readers =
          spares_readers(vertex) || is_one_of(vertex, {"INDEX", "TRIGGER", "FK CONSTRAINT"});
      if (!admits_readers && needed->twin != nullptr) lock(*needed->twin);
    }
    if (const auto refit = refits_.find(vertex.entry); refit != refits_.end()) {
      add_steps(vertex, refit->second, plan_.before_rows);
    } else {
      place_for(vertex).push_back(vertex.entry);
    }
  }

  // A subscriber gets only the rows that are written while their table is published.
  Steps& place_for(Vertex& vertex) {
    const Entry& entry = *vertex.entry;
    if (is_about_event_trigger(vertex)) return plan_.last;
    if (entry.type.ends_with("ACL") && !entry.tag.starts_with("SCHEMA ")) return grants_;
    if (options_.has_subscribers) {
      if (indexes_a_late_partition(vertex)) return published_indexes_;
      if (attaches_late(vertex) || entry.type.starts_with("PUBLICATION")) return publishing_;
    }
    if (attaches_late(vertex)) return attachments_;
    if (!entry.after_rows) return plan_.before_rows;
    vertex.after_indexes = !goes_with_indexes(vertex);
    return vertex.after_indexes ? plan_.after_rows : plan_.indexes;
  }

  Graph& present_;
  Graph& target_;
  const PlanOptions& options_;
  SchemaPlan plan_;
  std::map<std::string, const Entry*> created_;  // By identity.
  std::map<const Entry*, std::vector<std::string>> refits_;
  Steps attachments_;
  Steps constraints_;
  Steps published_indexes_;
  Steps publishing_;
  Steps grants_;  // They may take away what the other steps need.
};

}  // namespace

SchemaPlan steps_for(Graph& present, Graph& target, const PlanOptions& options) {
  return StepOrder(present, target, options).run();
}

}  // namespace agents::engines::postgres
