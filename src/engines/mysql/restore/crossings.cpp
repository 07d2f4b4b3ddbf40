#include "engines/mysql/restore/crossings.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engines/mysql/schema/inventory.hpp"

namespace agents::engines::mysql {

std::set<std::string> crossing_triggers(const std::vector<Definition>& objects) {
  std::set<std::string> crossing;
  for (const Storage storage : {Storage::kTransactional, Storage::kPlain}) {
    std::set<std::string> tables;
    for (const Definition& object : objects) {
      if (object.is_table() && storage_of(object) == storage) tables.insert(to_lower(object.name));
    }
    std::set<std::string> leading_there = tables;
    const auto leads_there = [&](const Definition& program) {
      return std::ranges::any_of(tokens_of(program), [&](const sql::Token& token) {
        return is_name(token) && leading_there.contains(to_lower(name_in(token)));
      });
    };
    for (bool grew = true; grew;) {
      grew = false;
      for (const Definition& object : objects) {
        if (object.is_table() || !leads_there(object)) continue;
        if (object.type != ObjectType::kTrigger) {
          grew |= leading_there.insert(to_lower(object.name)).second;
        } else if (!tables.contains(to_lower(object.table))) {
          crossing.insert(object.name);
        }
      }
    }
  }
  return crossing;
}

}  // namespace agents::engines::mysql
