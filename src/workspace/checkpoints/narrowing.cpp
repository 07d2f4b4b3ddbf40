#include "workspace/checkpoints/narrowing.hpp"

#include "workspace/names.hpp"

namespace agents::workspace {
namespace {

std::vector<std::string> volatiles_of(const ResourceRecord* record) {
  return record == nullptr ? std::vector<std::string>() : record->volatiles;
}

}  // namespace

Narrowing::Narrowing(const UnitOfWork& unit, const catalog::Member& member,
                     const Selection& selection, bool without_volatile)
    : tables_{.selection = selection,
              .volatiles = volatiles_of(
                  without_volatile ? resource_with_id(unit, member.resource_id) : nullptr)},
      files_(selection, tables_.volatiles,
             member.location.starts_with('/') ? member.location : "/") {}

bool Narrowing::takes_table(const std::string& database, const std::string& table) {
  if (database.empty()) return tables_.takes_table({table});
  return files_.may_take_tables_of(database) && files_.for_database(database).takes_table({table});
}

void Narrowing::apply(ResourceChanges& changes) {
  apply({}, changes.database);
  for (FileChange& file : std::exchange(changes.files, {})) {
    const bool has_tables = !file.database.empty();
    apply(file.path, file.database);
    if (has_tables ? !file.database.empty() : takes_file(file.path, is_folder(file))) {
      changes.files.push_back(std::move(file));
    }
  }
  std::erase_if(changes.repositories, [&](const RepositoryChange& repository) {
    return !takes_file(repository.path, true);
  });
}

void Narrowing::apply(const std::string& database, DatabaseChanges& changes) {
  std::erase_if(changes.objects, [&](const ObjectChange& object) {
    return !takes_table(database, table_of(object));
  });
  std::erase_if(changes.tables,
                [&](const TableChange& table) { return !takes_table(database, table.name); });
}

const std::string& table_of(const ObjectChange& object) {
  return object.table.empty() ? object.name : object.table;
}

bool is_folder(const FileChange& file) {
  return file.after.value_or(file.before.value_or(FileState())).type == FileType::kDirectory;
}

}  // namespace agents::workspace
