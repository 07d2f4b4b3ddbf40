#include "engines/sqlite/merge/tables.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/merge/objects.hpp"
#include "engines/sqlite/merge/row_merge.hpp"
#include "engines/sqlite/merge/table_copy.hpp"
#include "engines/sqlite/merge/virtual_tables.hpp"

namespace agents::engines::sqlite {
namespace {

class TablesMerge {
 public:
  TablesMerge(Draft& draft, const std::set<std::string>& chosen)
      : draft_(draft), versions_(draft.versions()), merge_(draft.merge()), chosen_(chosen) {}

  Result<void> run() {
    for (const std::string& key : chosen_) {
      if (!merge_.selection.cuts_tables()) TRY(objects_.merge_view(key));
    }
    // Virtual tables come last, as they may describe one of the others.
    for (const bool virtual_ones : {false, true}) {
      for (const std::string& key : versions_.keys()) {
        if (is_virtual(key) != virtual_ones) continue;
        if (TRY(draft_.attempt(versions_.name_of(key), [&] { return merge_table(key); }))) continue;
        draft_.edits[key] = {.has_failed = true};
      }
    }
    return objects_.create_missing();
  }

 private:
  bool is_virtual(const std::string& key) const {
    return std::ranges::any_of(
        kRoles, [&](Role role) { return versions_.catalog(role)[key].is_virtual(); });
  }

  Result<void> merge_table(const std::string& key) {
    if (!chosen_.contains(key)) return follow_content(key, Role::kOurs);
    const std::uint64_t conflicts = merge_.conflicts.count;
    std::optional<Role> whole = TRY(rows::judge_table(
        versions_.name_of(key), versions_.definitions(key),
        [&](Role one, Role other) { return versions_.same_table(one, other, key); }, merge_));
    if (!whole && is_virtual(key) && !TRY(merges_by_rows(versions_, key))) {
      if (TRY(rebuild_in_place_of_merging(key))) return merge_objects(key, std::nullopt);
      whole = TRY(choose_whole(key));
    }
    std::optional<RowMerge> rows;
    if (!whole)
      whole = TRY(rows.emplace(draft_, key, TRY(ImageSource::open(versions_, key))).plan());
    // Indexes and triggers share the fate of a table whose conflict keeps or drops it.
    const bool binds = whole && merge_.conflicts.count > conflicts &&
                       (whole == Role::kOurs || !versions_.definitions(key).theirs);
    TRY(merge_objects(key, binds ? whole : std::nullopt));
    if (!whole) return rows->write();
    rows.reset();
    if (whole == Role::kTheirs) TRY(copy_theirs(draft_, key));
    return follow_content(key, *whole);
  }

  Result<void> merge_objects(const std::string& key, std::optional<Role> whose) {
    return objects_.merge_objects_of(key, merge_.selection.cuts_tables() ? Role::kOurs : whose);
  }

  Result<Role> choose_whole(const std::string& key) {
    const std::string name = versions_.name_of(key);
    if (merge_.selection.cuts_tables()) {
      return fail(ErrorCode::kUnsupported,
                  "the rows of the virtual table " + quote(name) + " cannot be chosen", {},
                  on_command_line("roll back the whole table, with --table alone"));
    }
    const bool wins = merge_.settle(
        {.kind = Conflict::Kind::kSchema,
         .object = name,
         .reason = "the virtual table was changed since, and only merges as a whole"});
    return wins ? Role::kTheirs : Role::kOurs;
  }

  std::optional<std::string> content_described_by(const std::string& key, Role role) const {
    const Catalog::Owner& owner = versions_.catalog(role)[key];
    return owner.is_virtual() ? Module::of(owner.tables.front()).external_content() : std::nullopt;
  }

  Result<bool> rebuild_in_place_of_merging(const std::string& key) {
    const rows::Texts texts = versions_.definitions(key);
    if (texts.ours != texts.theirs || !content_described_by(key, Role::kOurs)) return false;
    const Role start = texts.base ? Role::kBase : Role::kOurs;
    if (!TRY(versions_.same_part(start, Role::kTheirs, key, versions_.name_of(key) + "_config"))) {
      return false;
    }
    return rebuild_text_index(draft_, key, Role::kOurs);
  }

  // No trigger has kept a full-text index up with the table that it describes.
  Result<void> follow_content(const std::string& key, Role source) {
    const std::optional<std::string> content = content_described_by(key, source);
    if (!content) return {};
    const auto edits = draft_.edits.find(*content);
    const bool is_edited = edits != draft_.edits.end();
    if (source == Role::kOurs ? !is_edited : is_edited && edits->second.is_theirs) return {};
    if (is_edited && edits->second.is_theirs && !versions_.definitions(*content).theirs) return {};
    return rebuild_text_index(draft_, key, source).map([](bool /*was_rebuilt*/) {});
  }

  Draft& draft_;
  Versions& versions_;
  Merge& merge_;
  const std::set<std::string>& chosen_;
  ObjectMerge objects_{draft_};
};

}  // namespace

Result<void> merge_tables(Draft& draft, const std::set<std::string>& chosen) {
  return TablesMerge(draft, chosen).run();
}

}  // namespace agents::engines::sqlite
