#include "engines/sqlite/checkpoint/stored_state.hpp"

#include "base/errors.hpp"

namespace agents::engines::sqlite {
namespace {

Result<void> read_catalog(StoredState& state) {
  state.entries = TRY(read_entries(*state.database));
  for (const std::string name :
       {"application_id", "auto_vacuum", "encoding", "page_size", "user_version"}) {
    const std::string value = TRY(state.database->text("PRAGMA " + name));
    state.settings.push_back({"setting", name, value});
  }
  const Header& header = state.header;
  state.settings.push_back(
      {"setting", "default_cache_size", std::to_string(header.default_cache_size())});
  state.settings.push_back(
      {"setting", "reserved_bytes", std::to_string(header.page_size() - header.usable_size())});
  return {};
}

std::vector<PageNumber> root_pages(const StoredState& state) {
  std::vector<PageNumber> roots;
  for (const SchemaEntry& entry : state.entries) {
    if (entry.root != 0) roots.push_back(entry.root);
  }
  return roots;
}

}  // namespace

Result<std::vector<SchemaEntry>> read_entries(const sqlite_api::Database& database) {
  std::vector<SchemaEntry> entries;
  TRY(database.for_each(
      "SELECT type, name, tbl_name, sql, rootpage FROM main.sqlite_schema ORDER BY rowid", {},
      [&](const sqlite_api::Statement& row) {
        entries.push_back({row.text(0), row.text(1), row.text(2), row.text(3),
                           static_cast<PageNumber>(row.integer(4))});
      }));
  return entries;
}

Result<std::optional<ChangedPages>> pages_between(const StoredState& before,
                                                  const StoredState& after, ChunkStore& store) {
  return ChangedPages::find(before.image, root_pages(before), after.image, root_pages(after),
                            store);
}

Result<StoredState> StoredState::open(const Snapshot& snapshot, const Job& job) {
  const Header header = TRY(header_of(snapshot.image(), job.store));
  ImageDatabase database = TRY(ImageDatabase::open(snapshot.image(), job));
  StoredState state{snapshot.image(), std::move(database), header};
  const auto read = read_catalog(state);
  TRY(state.database.check_store());
  TRY(job.context.check());
  if (!read) return Failure(read.error());
  return state;
}

Result<StoredStates> StoredStates::open(const Snapshot& before, const Snapshot& after,
                                        const Job& job) {
  StoredState old_state = TRY(StoredState::open(before, job));
  StoredState new_state = TRY(StoredState::open(after, job));
  auto pages = TRY(pages_between(old_state, new_state, job.store));
  return StoredStates{std::move(old_state), std::move(new_state), std::move(pages)};
}

Result<void> StoredStates::check_trouble(const Context& context) const {
  TRY(before.database.check_store());
  TRY(after.database.check_store());
  return context.check();
}

}  // namespace agents::engines::sqlite
