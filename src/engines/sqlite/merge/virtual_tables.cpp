#include "engines/sqlite/merge/virtual_tables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/sqlite/client/values.hpp"

namespace agents::engines::sqlite {

Result<bool> merges_by_rows(Versions& versions, const std::string& key) {
  const auto [base, ours, theirs] = versions.definitions(key);
  if (ours != theirs || (base && base != ours)) return false;
  const StoredTable& table = versions.catalog(Role::kOurs)[key].tables.front();
  const Module module = Module::of(table);
  if (module.name == "rtree" || module.name == "rtree_i32") return true;
  const auto is_harmless = [](const auto& option) {
    constexpr std::array<std::string_view, 7> kHarmless = {
        "columnsize", "detail", "matchinfo", "notindexed", "order", "prefix", "tokenize"};
    return std::ranges::count(kHarmless, option.first) > 0;
  };
  if ((module.name != "fts3" && module.name != "fts4" && module.name != "fts5") ||
      !std::ranges::all_of(module.options, is_harmless)) {
    return false;
  }
  return versions.same_part(base ? Role::kBase : Role::kOurs, Role::kTheirs, key,
                            table.name + "_config");
}

Result<bool> rebuild_text_index(Draft& draft, const std::string& key, Role source) {
  Versions& versions = draft.versions();
  const StoredTable& table = versions.catalog(source)[key].tables.front();
  const std::string into =
      fmt::format("INSERT INTO {} ({}", table.sql_name(), kDialect.quote(table.name));
  // The check is a command, which only a connection that can write accepts.
  const Draft earlier = TRY(Draft::open(versions, source, draft.merge()));
  const Result<void> matched = earlier->run(into + (Module::of(table).name == "fts5"
                                                        ? ", rank) VALUES ('integrity-check', 1)"
                                                        : ") VALUES ('integrity-check')"));
  if (!matched && matched.error().code == ErrorCode::kDamaged) return false;
  if (!matched) return Failure(matched.error());
  TRY(draft->run(into + ") VALUES ('rebuild')"));
  return true;
}

}  // namespace agents::engines::sqlite
