#include "engines/mysql/restore/stand_ins.hpp"

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/editor.hpp"

namespace agents::engines::mysql {
namespace {

constexpr std::string_view kStandInPrefix = "agents_stand_in_";
constexpr std::size_t kStandInDigits = 24;

}  // namespace

std::string new_stand_in_name() {
  return std::string(kStandInPrefix) + random_hex(kStandInDigits);
}

bool is_stand_in(std::string_view name) {
  return name.starts_with(kStandInPrefix) &&
         name.size() == kStandInPrefix.size() + kStandInDigits &&
         name.find_first_not_of("0123456789abcdef", kStandInPrefix.size()) ==
             std::string_view::npos;
}

Result<void> drop_stand_ins(Link& link) {
  if (!link.has_database()) return {};
  Editor editor(link);
  for (const Definition& program : TRY(list_programs(link, Owner::kRestore))) {
    TRY(editor.drop(program));
  }
  std::vector<std::string> tables;
  for (const Definition& relation : TRY(list_relations(link, {}, Owner::kRestore))) {
    if (relation.type == ObjectType::kView) {
      TRY(editor.drop(relation));
    } else {
      tables.push_back(relation.name);
    }
  }
  return tables.empty() ? Result<void>() : link.run("DROP TABLE IF EXISTS " + join(tables, ", "));
}

}  // namespace agents::engines::mysql
