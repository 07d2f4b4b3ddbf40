#pragma once

#include <set>
#include <string>

#include "engines/mysql/schema/inventory.hpp"

namespace agents::engines::mysql {

// What a trigger can do when it fires, through routines, views and other triggers, on a session
// without foreign key checks. It goes by names, so it errs on the side of too much.
struct TriggerReach {
  std::set<const Definition*> tables;    // That it can write.
  std::set<const Definition*> triggers;  // That can fire, itself included.
  // What it can do that no transaction takes back, as in "writes the MyISAM table 'log'"; or empty.
  std::string hazard;

  // It points into the inventory. The `absent` triggers do not count.
  [[nodiscard]] static TriggerReach of(const Definition& trigger, const Inventory& inventory,
                                       const std::string& database,
                                       const std::set<const Definition*>& absent = {});
};

}  // namespace agents::engines::mysql
