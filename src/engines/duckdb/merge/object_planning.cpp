#include "engines/duckdb/merge/object_planning.hpp"

#include <algorithm>
#include <map>

#include "engines/duckdb/merge/sequence.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::duckdb {
namespace {

struct Versions : Three<const Object*> {
  const Object* any = nullptr;
  std::size_t index = 0;  // In the plan.
  bool takes_part = false;

  [[nodiscard]] rows::Texts texts(
      const std::function<std::string(Role, const Object&)>& text = {}) const {
    rows::Texts all;
    for (const Role role : kRoles) {
      const Object* object = (*this)[role];
      if (object != nullptr) all[role] = text ? text(role, *object) : object->definition;
    }
    return all;
  }
};

class ObjectPlanner {
 public:
  ObjectPlanner(const Workbench& bench, const IsExact& is_exact, Plan& plan)
      : bench_(bench), merge_(bench.merge), is_exact_(is_exact), plan_(plan) {
    for (const Role role : {Role::kTheirs, Role::kOurs, Role::kBase}) {
      for (const Object& object : bench.states[role]->objects) {
        Versions& versions = objects_[object.id()];
        versions[role] = &object;
        if (versions.any != nullptr) continue;
        versions.any = &object;
        versions.index = plan.objects.size();
        if (object.type != "table") plan.objects.emplace_back();
      }
    }
  }

  // Each kind comes after those that decide about it.
  Result<void> run() {
    for (const std::string_view type : {"table", "type", "macro", "table macro", "view", "sequence",
                                        "index", "comment", "schema"}) {
      for (auto& [id, versions] : objects_) {
        if (versions.any->type != type) continue;
        if (type == "sequence") {
          TRY(plan_sequence(versions));
          continue;
        }
        versions.takes_part = is_chosen(*versions.any);
        if (type == "schema") {
          plan_schema(versions);
        } else if (!versions.any->subject.empty()) {
          plan_part(versions);
        } else if (type != "table") {
          take(versions, choose(versions, versions.texts()));
        }
      }
    }
    return {};
  }

 private:
  bool is_chosen(const Object& object) const {
    if (object.type != "table" && merge_.selection.cuts_tables()) return false;
    if (!object.subject.empty()) return objects_.at(object.subject).takes_part;
    if (object.type != "table" && object.type != "view") return merge_.selection.empty();
    return takes_part(merge_, object.name, object.schema, object.bare_name);
  }

  Role choose(const Versions& versions, const rows::Texts& texts) const {
    if (!versions.takes_part) return Role::kOurs;
    return rows::merge_definition(versions.any->type, versions.any->name, texts, merge_);
  }

  ObjectPlan& take(const Versions& versions, Role role) const {
    ObjectPlan& object = plan_.objects[versions.index] = {.ours = versions.ours};
    if (versions[role] == nullptr) return object;
    object.result = *versions[role];
    object.is_made =
        versions.ours == nullptr || versions.ours->definition != object.result->definition;
    return object;
  }

  bool result_has(const Versions& versions) const {
    if (versions.any->type == "table") {
      return plan_.table(versions.any->name)->definition.has_value();
    }
    return plan_.objects[versions.index].result.has_value();
  }

  static Conflict about(const Versions& versions, std::string reason) {
    const Object& any = *versions.any;
    return rows::conflict_over(any.table.empty() ? any.name : any.table, versions.texts(),
                               std::move(reason));
  }

  // An index or a comment. In two versions, an index may be on different tables.
  void plan_part(const Versions& versions) const {
    const Object& any = *versions.any;
    const auto table_of = [&](const Object& part) {
      return part.type == "index" ? plan_.table(part.table) : nullptr;
    };
    const rows::Texts texts = versions.texts([&](Role role, const Object& part) {
      const TablePlan* table = table_of(part);
      return table ? with_columns_renamed(part.definition, table->renames[role]) : part.definition;
    });
    const Versions& subject = objects_.at(any.subject);
    Role role = Role::kOurs;
    if (result_has(subject) && subject.ours == nullptr && versions.ours == nullptr) {
      role = Role::kTheirs;
    } else if (!result_has(subject) || subject.theirs != nullptr) {
      role = choose(versions, texts);
    }
    ObjectPlan& part = take(versions, role);
    if (!part.result) return;
    if (const TablePlan* table = table_of(*part.result)) {
      part.result->definition = table->adapted(role, part.result->definition);
    }
    if (result_has(objects_.at(part.result->subject))) return;
    if (role == Role::kOurs && texts.ours != texts.base) {
      merge_.block(
          about(versions, fmt::format("it is to go, but the later {} depends on it", any.id())));
    } else if (role == Role::kTheirs && texts.theirs != texts.base && subject.theirs != nullptr) {
      merge_.settle(
          about(versions, fmt::format("it was dropped since, so the {} cannot return", any.id())));
    }
    part = {.ours = versions.ours};
  }

  // What theirs drops stays for a table that did not go with it. Later work is a conflict.
  void keep_for(const Versions& versions, const Object& user, bool is_later) const {
    if (is_later) {
      merge_.block(about(versions, fmt::format("the {} is to go, but the later {} needs it",
                                               versions.any->id(), user.id())));
    }
    take(versions, Role::kOurs);
  }

  void plan_schema(const Versions& versions) const {
    if (take(versions, choose(versions, versions.texts())).result) return;
    for (const auto& [id, content] : objects_) {
      if (content.any->schema != versions.any->bare_name || !result_has(content)) continue;
      if (versions.ours != nullptr) {
        keep_for(versions, *content.any, content.base == nullptr);
      } else if (!versions.takes_part) {
        take(versions, Role::kTheirs);
      }
    }
  }

  Result<void> plan_sequence(Versions& versions) const {
    const Object& any = *versions.any;
    std::vector<bool> users;  // Whether each takes part.
    for (const Role role : kRoles) {
      if (versions[role] == nullptr) continue;
      for (const std::string& user : versions[role]->users) {
        users.push_back(objects_.at("table " + user).takes_part);
      }
    }
    const bool cuts = merge_.selection.cuts_tables();
    versions.takes_part = users.empty()
                              ? !cuts && takes_part(merge_, any.name, any.schema, any.bare_name)
                              : std::ranges::count(users, true) > 0;
    // Numbers taken from a sequence that no table names are all the sign that it is in use.
    const rows::Texts texts = versions.texts([&](Role /*role*/, const Object& object) {
      const Sequence sequence(object);
      return users.empty() && !versions.theirs ? object.definition : sequence.head + sequence.tail;
    });
    ObjectPlan& planned =
        take(versions, cuts && versions.ours ? Role::kOurs : choose(versions, texts));
    if (!planned.result && versions.ours != nullptr) keep_sequence_in_use(versions);
    if (!planned.result || !versions.takes_part || versions.theirs == nullptr) return {};
    std::int64_t next = Sequence(*versions.theirs).next;
    if (versions.ours != nullptr && Sequence(*versions.ours).is_past(next)) {
      // A volatile table may have its numbers from the application's own calls of nextval().
      const bool is_unshared =
          users.empty() ? merge_.volatiles.empty() : std::ranges::count(users, false) == 0;
      if (cuts || !is_unshared || !TRY(is_exact_())) next = Sequence(*versions.ours).next;
    }
    plan_next_value(planned, next);
    return {};
  }

  void keep_sequence_in_use(const Versions& versions) const {
    for (const std::string& user : versions.ours->users) {
      const TablePlan& table = *plan_.table(user);
      if (!table.definition || !uses_sequence(table.table->schema, table.definition->create("t"),
                                              *versions.ours, bench_.states.ours->objects)) {
        continue;
      }
      keep_for(versions, *objects_.at("table " + user).any,
               versions.base == nullptr || std::ranges::count(versions.base->users, user) == 0);
    }
  }

  const Workbench& bench_;
  Merge& merge_;
  const IsExact& is_exact_;
  Plan& plan_;
  std::map<std::string, Versions> objects_;  // By their ids.
};

}  // namespace

Result<void> plan_objects(const Workbench& bench, const IsExact& is_exact, Plan& plan) {
  return ObjectPlanner(bench, is_exact, plan).run();
}

}  // namespace agents::engines::duckdb
