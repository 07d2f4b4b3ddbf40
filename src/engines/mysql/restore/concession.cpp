#include "engines/mysql/restore/concession.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

class Concession {
 public:
  Concession(const State& present, const Renames& renames, State& target)
      : present_(present), renames_(renames), target_(target) {}

  std::vector<std::string> run(const std::vector<Obstacle>& obstacles) {
    for (const auto step :
         {&Concession::leave_object, &Concession::leave_triggers, &Concession::leave_table}) {
      for (const Obstacle& obstacle : obstacles) {
        const Error& error = obstacle.error;
        reason_ = error.cause.empty() ? error.message : error.message + ": " + error.cause;
        (this->*step)(obstacle.object);
      }
      if (!warnings_.empty()) break;
    }
    return std::move(warnings_);
  }

 private:
  void leave_object(const Definition& object) {
    if (object.is_table()) {
      leave_table(object);
    } else {
      leave(object.type, object.name, renames_);
    }
  }

  void leave_triggers(const Definition& trigger) {
    if (trigger.type == kTrigger) leave_triggers_on(trigger.table, renames_);
  }

  void leave_triggers_on(const std::string& table, const Renames& renames = {}) {
    std::set<std::string> names;
    for (const State* state : {&present_, &std::as_const(target_)}) {
      for (const Definition& object : state->inventory.objects) {
        if (object.type == kTrigger && object.table == table) names.insert(object.name);
      }
    }
    for (const std::string& name : names) leave(kTrigger, name, renames);
  }

  void leave_table(const Definition& object) {
    if (object.type != kTrigger && !object.is_table()) return;
    const std::string& name = object.is_table() ? object.name : object.table;
    // Otherwise its earlier self would come back beside it.
    if (const auto renamed = renames_.find(name); renamed != renames_.end()) {
      leave(kTable, renamed->second);
      leave_triggers_on(renamed->second);
    }
    leave(kTable, name);
    leave_triggers_on(name);
  }

  // A trigger follows its table through the `renames`.
  void leave(ObjectType type, const std::string& name, const Renames& renames = {}) {
    const Definition* found = present_.inventory.find(type, name);
    const auto now =
        found == nullptr ? std::nullopt : std::optional(after_renames(*found, renames));
    std::vector<Definition>& objects = target_.inventory.objects;
    const auto wanted = std::ranges::find_if(objects, [&](const Definition& object) {
      return object.type == type && object.name == name;
    });
    const bool rows_differed = type == kTable && leave_rows(name);
    if (wanted == objects.end() ? !now : now == *wanted && !rows_differed) return;
    warnings_.push_back(
        fmt::format("the {} was not restored: {}", Definition{type, name}.label(), reason_));
    if (!now) {
      objects.erase(wanted);
    } else if (wanted == objects.end()) {
      objects.push_back(*now);
    } else {
      *wanted = *now;
    }
  }

  // Says whether they differed.
  bool leave_rows(const std::string& table) {
    const rows::Table* now = present_.table(table);
    const rows::Table* wanted = target_.table(table);
    const bool differ = now != nullptr && wanted != nullptr && now->sum() != wanted->sum();
    std::erase_if(target_.tables, [&](const rows::Table& each) { return each.name == table; });
    if (now != nullptr) {
      target_.tables.insert(std::ranges::lower_bound(target_.tables, table, {}, &rows::Table::name),
                            *now);
    }
    return differ;
  }

  const State& present_;
  const Renames& renames_;
  State& target_;
  std::string reason_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> give_way_to(const std::vector<Obstacle>& obstacles, const State& present,
                                     const Renames& renames, State& target) {
  return Concession(present, renames, target).run(obstacles);
}

}  // namespace agents::engines::mysql
