#include "rows/merge/table_merge.hpp"

#include <algorithm>
#include <deque>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/merge/column_merge.hpp"

namespace agents::rows {
namespace {

using Line = std::optional<std::string_view>;

constexpr std::size_t kGroupsToMatchAtOnce = 500;

}  // namespace

Result<std::optional<Role>> TableMerge::plan() {
  layout_ = TRY(ColumnLayout::of(source_));
  const std::optional<Role> whole = TRY(merge_columns(table_, layout_, source_, merge_, context_));
  if (!whole) TRY(spool_incoming());
  return whole;
}

bool TableMerge::reshapes_rows() const {
  std::size_t place = 0;
  return !std::ranges::all_of(layout_.columns, [&](const MergedColumn& column) {
    if (!column.kept || !column.definition().stored) return !column.has_field(Role::kOurs);
    return column.has_field(Role::kOurs) && column.place.ours == place++;
  });
}

TableSource::Extent TableMerge::extent() const {
  const bool lines_up =
      layout_.lines_up(Role::kBase, Role::kOurs) && layout_.lines_up(Role::kBase, Role::kTheirs);
  return lines_up && !reshapes_rows() ? TableSource::Extent::kDisputed : TableSource::Extent::kAll;
}

Result<void> TableMerge::spool_incoming() {
  using Extent = TableSource::Extent;
  const Extent incoming =
      layout_.lines_up(Role::kBase, Role::kTheirs) ? Extent::kIncoming : Extent::kAll;
  const bool brings_values = std::ranges::any_of(layout_.columns, [](const MergedColumn& column) {
    return column.kept && column.has_field(Role::kTheirs) &&
           !(column.has_field(Role::kBase) && column.has_field(Role::kOurs));
  });
  if (!brings_values) {
    Sieve& sieve = sieve_.emplace();
    for (const Role role : {Role::kBase, Role::kTheirs}) {
      const bool is_base = role == Role::kBase;
      TRY(source_.read(role, incoming, [&](std::string_view whole) {
        std::string room;
        const std::string_view line = abridged(whole, room);
        const Fields fields = split(line, '\t');
        const std::string shared =
            incoming == Extent::kAll
                ? layout_.shared_fields(role, is_base ? Role::kTheirs : Role::kBase, fields)
                : "";
        (sieve.*(is_base ? &Sieve::subtract : &Sieve::add))(
            layout_.identity(role, fields), incoming == Extent::kAll ? shared : line);
        return Result<void>();
      }));
    }
  }
  // In a bag, the three numbers of copies must be counted over the same rows.
  const bool has_bag = std::ranges::any_of(kRoles, [&](Role role) {
    return source_.shape(role).key.empty() || source_.shape(role).key_may_be_null;
  });
  for (const Role role : {Role::kBase, Role::kTheirs}) {
    TRY(source_.read(role, has_bag || brings_values ? extent() : incoming, [&](auto line) {
      return spool_if_disputed(role, line).map([](bool /*is_taken*/) {});
    }));
  }
  return {};
}

Result<bool> TableMerge::spool_if_disputed(Role role, std::string_view line) {
  std::string room;
  const std::string key = layout_.identity(role, split(abridged(line, room), '\t'));
  if (sieve_ && !sieve_->may_differ(key)) return false;
  TRY(spool_.add(key, role, TRY(long_fields_.abridge(line, room))));
  return true;
}

Result<bool> TableMerge::offer(std::string_view line) {
  return spool_if_disputed(Role::kOurs, line);
}

Result<void> TableMerge::finish(const EditSink& sink) {
  return merge_spooled([&](Line ours, Line merged) -> Result<void> {
    std::string our_room;
    std::string merged_room;
    const bool stays = ours == merged;
    if (ours) ours = TRY(long_fields_.expand(*ours, our_room));
    if (merged && !stays) merged = TRY(long_fields_.expand(*merged, merged_room));
    return sink(ours, stays ? ours : merged);
  });
}

Result<void> TableMerge::finish_rows(const LineSink& sink) {
  return merge_spooled([&](Line /*ours*/, Line merged) -> Result<void> {
    std::string room;
    return merged ? sink(TRY(long_fields_.expand(*merged, room))) : Result<void>();
  });
}

Result<void> TableMerge::merge_spooled(const EditSink& sink) {
  std::vector<RowGroup> waiting;
  TRY(spool_.for_each(
      [&](RowGroup& group) {
        if (merge_.selection.where.empty()) return rules_.merge(group, sink);
        waiting.push_back(std::move(group));
        return waiting.size() < kGroupsToMatchAtOnce ? Result<void>()
                                                     : merge_matching(waiting, sink);
      },
      context_));
  // Also if there is no row, so that a faulty condition is noticed.
  return merge_.selection.where.empty() ? Result<void>() : merge_matching(waiting, sink);
}

Result<void> TableMerge::merge_matching(std::vector<RowGroup>& groups, const EditSink& sink) {
  std::vector<bool> chosen(groups.size());
  for (const Role role : {Role::kOurs, Role::kTheirs}) {
    std::vector<std::string_view> lines;
    std::vector<std::size_t> owners;
    std::deque<std::string> rooms;
    for (std::size_t i = 0; i < groups.size(); ++i) {
      for (const Copies& row : groups[i].rows[role]) {
        lines.push_back(TRY(long_fields_.expand(row.line, rooms.emplace_back())));
        owners.push_back(i);
      }
    }
    const std::vector<bool> matches = TRY(source_.match(role, merge_.selection.where, lines));
    for (std::size_t i = 0; i < owners.size(); ++i) {
      if (matches.at(i)) chosen[owners[i]] = true;
    }
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    TRY(chosen[i] ? rules_.merge(groups[i], sink) : rules_.keep(groups[i], sink));
  }
  groups.clear();
  return {};
}

}  // namespace agents::rows
