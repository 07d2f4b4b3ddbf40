#include "engines/postgres/merge/large_object_merge.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::array kLargeObjectTables = {LargeObjects::kBlocks, LargeObjects::kList};

std::string oid_in(std::string_view line) {
  return std::string(line.substr(0, line.find('\t')));
}

bool have_same_large_objects(const Version& one, const Version& other) {
  return std::ranges::all_of(kLargeObjectTables, [&](std::string_view name) {
    return rows_agree(one.snapshot.table(name), other.snapshot.table(name));
  });
}

// The oids of those that are to be as theirs has them.
Result<std::set<std::string>> incoming_large_objects(const Versions& versions, Merge& merge,
                                                     const Job& job) {
  std::map<std::string, Three<rows::RowSum>> objects;
  for (const Role role : kRoles) {
    for (const auto& [oid, sum] : TRY(sums_of_large_objects(versions[role].snapshot, job))) {
      objects[oid][role] = sum;
    }
  }
  std::set<std::string> incoming;
  for (const auto& [oid, sums] : objects) {
    if (sums.theirs == sums.base || sums.theirs == sums.ours) continue;
    const auto shown = [](const rows::RowSum& sum) -> std::optional<Value> {
      if (sum.rows == 0) return std::nullopt;
      return "content " + std::to_string(sum.hash[0] % 1'000'000);
    };
    if (sums.ours == sums.base || merge.settle({.object = std::string(LargeObjects::kBlocks),
                                                .key = {{"oid", parse_integer(oid).value_or(0)}},
                                                .base = shown(sums.base),
                                                .ours = shown(sums.ours),
                                                .theirs = shown(sums.theirs),
                                                .reason = "the large object was changed since"})) {
      incoming.insert(oid);
    }
  }
  return incoming;
}

Result<std::vector<rows::Piece>> pieces_with(const std::set<std::string>& incoming,
                                             const Three<const rows::Table*>& tables,
                                             const Job& job) {
  rows::PieceWriter writer(tables.ours->pieces, job);
  for (const Role side : {Role::kOurs, Role::kTheirs}) {
    const auto add = [&](std::string_view line) {
      const bool is_wanted = incoming.contains(oid_in(line)) == (side == Role::kTheirs);
      return is_wanted ? writer.add(line) : Result<void>();
    };
    for (const rows::Piece& piece : tables[side]->pieces) {
      TRY(rows::read_piece(piece, add, job));
      TRY(writer.cut());
    }
  }
  return writer.finish();
}

}  // namespace

Result<void> merge_large_objects(const Versions& versions, Merge& merge, Draft& draft,
                                 const Job& job) {
  const bool takes_part =
      merge.takes_table({kLargeObjectTables.begin(), kLargeObjectTables.end()}) &&
      std::ranges::all_of(kRoles,
                          [&](Role role) { return covers_large_objects(versions[role].snapshot); });
  if (takes_part && merge.selection.cuts_tables()) {
    return fail(ErrorCode::kInvalidArgument, "large objects can only be rolled back as wholes", {},
                on_command_line("leave out --column and --where"));
  }
  std::set<std::string> incoming;
  if (takes_part && !have_same_large_objects(versions.base, versions.theirs)) {
    incoming = TRY(incoming_large_objects(versions, merge, job));
  }
  for (const std::string_view name : kLargeObjectTables) {
    const Three<const rows::Table*> tables = versions.rows_of(std::string(name));
    if (tables.ours == nullptr) continue;
    rows::Table& table = draft.tables[std::string(name)] = *tables.ours;
    if (!incoming.empty()) table.pieces = TRY(pieces_with(incoming, tables, job));
  }
  return {};
}

Result<std::map<std::string, rows::RowSum>> sums_of_large_objects(const rows::Snapshot& snapshot,
                                                                  const Job& job) {
  std::map<std::string, rows::RowSum> sums;
  const auto add = [&](std::string_view line) {
    sums[oid_in(line)].add(line);
    return Result<void>();
  };
  for (const std::string_view name : kLargeObjectTables) {
    const rows::Table* table = snapshot.table(name);
    if (table == nullptr) continue;
    TRY(rows::read_pieces(table->pieces, add, job));
  }
  return sums;
}

bool covers_large_objects(const rows::Snapshot& snapshot) {
  const rows::Table* list = snapshot.table(LargeObjects::kList);
  return list != nullptr && !list->excluded;
}

}  // namespace agents::engines::postgres
