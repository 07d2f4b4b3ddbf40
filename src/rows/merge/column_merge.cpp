#include "rows/merge/column_merge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/merge/row_spool.hpp"

namespace agents::rows {
namespace {

using Extent = TableSource::Extent;

// Of the string types that do not pad. Nothing for any other.
std::optional<std::int64_t> longest_string(const std::string& type) {
  if (type == "text" || type == "varchar" || type == "character varying") return 65'535;
  if (type == "mediumtext") return 16'777'215;
  if (type == "longtext") return INT64_MAX;
  for (const std::string_view name : {"varchar(", "character varying("}) {
    if (!type.starts_with(name) || !type.ends_with(')')) continue;
    return parse_integer(type.substr(name.size(), type.size() - name.size() - 1));
  }
  return std::nullopt;
}

class ColumnMerger {
 public:
  ColumnMerger(const std::string& table, ColumnLayout& layout, TableSource& source, Merge& merge,
               const Context& context)
      : table_(table), layout_(layout), source_(source), merge_(merge), context_(context) {}

  Result<std::optional<Role>> run() {
    for (MergedColumn& column : layout_.columns) {
      const Role holder = column.in.theirs != nullptr ? Role::kTheirs : Role::kBase;
      if (column.in.ours == nullptr) column.named_by = column.defined_by = holder;
    }
    if (merge_.selection.cuts_tables()) return choose_selected();
    if (!layout_.key) return either_whole(about_key());
    for (MergedColumn& column : layout_.columns) TRY(decide(column));
    for (const MergedColumn& column : layout_.columns) {
      if (TRY(is_retyped_beside_rows(column)) &&
          !merge_.settle(
              about(column, "one side has changed its type, and the other has changed rows"))) {
        return Role::kOurs;
      }
    }
    std::map<std::string, const MergedColumn*> names;
    for (const MergedColumn& column : layout_.columns) {
      if (!column.kept || names.emplace(to_lower(column.name()), &column).second) continue;
      if (names[to_lower(column.name())]->in.ours != nullptr && column.in.ours != nullptr &&
          names[to_lower(column.name())]->name() != column.name()) {
        continue;  // The engine tells letter cases apart.
      }
      return either_whole(about(column, "two columns would have this name"));
    }
    return std::nullopt;
  }

 private:
  Conflict about(const MergedColumn& column, std::string reason) const {
    const auto text = [](const ColumnShape* shape) -> std::optional<Value> {
      if (shape == nullptr) return std::nullopt;
      return std::string(
          trim(fmt::format("{} {} {}", shape->name, shape->type, shape->definition)));
    };
    return {.kind = Conflict::Kind::kSchema,
            .object = table_,
            .column = column.name(),
            .base = text(column.in.base),
            .ours = text(column.in.ours),
            .theirs = text(column.in.theirs),
            .reason = std::move(reason)};
  }

  Conflict about_key() const {
    const auto text = [&](Role role) {
      return "key (" + join(source_.shape(role).key, ", ") + ")";
    };
    return {.kind = Conflict::Kind::kSchema,
            .object = table_,
            .base = text(Role::kBase),
            .ours = text(Role::kOurs),
            .theirs = text(Role::kTheirs),
            .reason = "its key has changed, so its rows cannot be matched"};
  }

  Role either_whole(Conflict conflict) {
    return merge_.settle(std::move(conflict)) ? Role::kTheirs : Role::kOurs;
  }

  // The table stays as it is defined now, but for the chosen columns that it has lost.
  Result<std::optional<Role>> choose_selected() {
    const std::vector<std::string>& chosen = merge_.selection.columns;
    if (!layout_.key || (layout_.key->empty() && !chosen.empty())) {
      return fail(ErrorCode::kInvalidArgument,
                  "the rows of " + quote(table_) + " cannot be matched",
                  layout_.key ? "it has no key" : "its key has changed",
                  on_command_line("roll back the whole table, with --table alone"));
    }
    std::vector<std::string> names;
    for (MergedColumn& column : layout_.columns) {
      column.kept = column.in.ours != nullptr || std::ranges::count(chosen, column.name()) > 0;
      if (!column.has_field(Role::kTheirs)) continue;
      names.insert(names.end(), {column.name(), column.in.theirs->name});
    }
    for (const std::string& name : chosen) {
      if (std::ranges::count(names, name) > 0) continue;
      return fail(ErrorCode::kNotFound,
                  fmt::format("the checkpoint has no values for a column {} of {}", quote(name),
                              quote(table_)),
                  {}, respell(name, names, "check the name"));
    }
    std::vector<std::size_t>& key = *layout_.key;
    // Columns keep their places, and those that return follow.
    const auto rank = [&](const MergedColumn& column) {
      return column.in.ours == nullptr ? INT64_MAX
                                       : column.in.ours - source_.shape(Role::kOurs).columns.data();
    };
    if (std::ranges::any_of(layout_.columns,
                            [](const auto& each) { return each.kept && !each.in.ours; })) {
      return std::nullopt;
    }
    for (std::size_t& at : key) at = static_cast<std::size_t>(rank(layout_.columns[at]));
    std::ranges::stable_sort(layout_.columns, {}, rank);
    return std::nullopt;
  }

  Result<void> decide(MergedColumn& column) {
    const auto& [base, ours, theirs] = column.in;
    if (ours != nullptr && theirs != nullptr) {
      decide_between_both(column);
    } else if (base != nullptr && ours != nullptr) {
      column.kept = TRY(stays_for_later_work(column));
    } else if (base != nullptr) {
      column.kept = theirs != nullptr &&
                    (theirs->name != base->name || !theirs->is_defined_like(*base)) &&
                    merge_.settle(about(column, "the column was dropped since"));
    }
    return {};
  }

  void decide_between_both(MergedColumn& column) {
    const ColumnShape* base = column.in.base;
    const ColumnShape* ours = column.in.ours;
    const ColumnShape* theirs = column.in.theirs;
    const auto choose = [&](auto same, const char* clash) {
      if (same(*ours, *theirs) || (base && same(*base, *theirs))) return Role::kOurs;
      const bool wins = (base && same(*base, *ours)) || merge_.settle(about(column, clash));
      return wins ? Role::kTheirs : Role::kOurs;
    };
    column.named_by = choose([](const auto& a, const auto& b) { return a.name == b.name; },
                             "the column was renamed since");
    column.defined_by = choose(
        [](const auto& a, const auto& b) { return a.is_defined_like(b); },
        base != nullptr ? "the column was altered since" : "another column has that name now");
  }

  // Theirs drops it.
  Result<bool> stays_for_later_work(const MergedColumn& column) {
    const ColumnShape& ours = *column.in.ours;
    if (ours.name != column.in.base->name || !ours.is_defined_like(*column.in.base)) {
      return !merge_.settle(about(column, "the column is to go, but was altered since"));
    }
    if (!ours.stored) return false;
    const auto cell = [&](Role role, const Fields& fields) {
      return std::string(column.field(role, fields));
    };
    bool stays = false;
    TRY(for_each_difference(Role::kOurs, cell, [&](RowGroup& group) -> Result<void> {
      for (const Copies& row : group.rows.ours) {
        const Fields now = split(row.line, '\t');
        if (!TRY(is_new_value(column, column.field(Role::kOurs, now), group))) continue;
        Conflict conflict{
            .object = table_,
            .column = ours.name,
            .ours = source_.value_of(Role::kOurs, ours, column.field(Role::kOurs, now)),
            .reason = "the column is to go, but has been written since"};
        for (const MergedColumn* part : layout_.columns_of_identity(Role::kOurs, now)) {
          conflict.key.push_back(
              {part->in.ours->name,
               source_.value_of(Role::kOurs, *part->in.ours, part->field(Role::kOurs, now))});
        }
        if (!group.rows.base.empty()) {
          conflict.base =
              source_.value_of(Role::kBase, *column.in.base,
                               column.field(Role::kBase, split(group.rows.base[0].line, '\t')));
        }
        stays = !merge_.settle(std::move(conflict));
      }
      return {};
    }));
    return stays;
  }

  Result<bool> is_new_value(const MergedColumn& column, std::string_view field,
                            const RowGroup& group) {
    for (const Copies& old : group.rows.base) {
      if (column.field(Role::kBase, split(old.line, '\t')) == field) return false;
    }
    if (!group.rows.base.empty() && !ColumnLayout::is_of_bag(group.key)) return true;
    return field != kNullField && TRY(source_.default_of(Role::kOurs, *column.in.ours)) != field;
  }

  Result<bool> is_retyped_beside_rows(const MergedColumn& column) {
    if (!column.kept || !column.has_field(Role::kBase) || !column.has_field(Role::kOurs) ||
        !column.has_field(Role::kTheirs) || column.in.ours->type == column.in.theirs->type) {
      return false;
    }
    const Role other = column.defined_by == Role::kOurs ? Role::kTheirs : Role::kOurs;
    if (widens(column.in[other]->type, column.definition().type)) return false;
    bool has_changed_rows = false;
    const auto shared = [&](Role role, const Fields& fields) {
      return layout_.shared_fields(role, role == other ? Role::kBase : other, fields);
    };
    TRY(for_each_difference(other, shared, [&](RowGroup& /*group*/) {
      has_changed_rows = true;
      return Result<void>();
    }));
    return has_changed_rows;
  }

  // Visits the rows of the base and a side whose content differs, and a few others if there are
  // any.
  Result<void> for_each_difference(Role side,
                                   const std::function<std::string(Role, const Fields&)>& content,
                                   const std::function<Result<void>(RowGroup&)>& visit) {
    Sieve sieve;
    RowSpool spool;
    for (const bool is_sifted : {false, true}) {
      for (const Role role : {Role::kBase, side}) {
        TRY(source_.read(role, Extent::kAll, [&](std::string_view line) -> Result<void> {
          const Fields fields = split(line, '\t');
          const std::string key = layout_.identity(role, fields);
          if (is_sifted) return sieve.may_differ(key) ? spool.add(key, role, line) : Result<void>();
          (sieve.*(role == side ? &Sieve::add : &Sieve::subtract))(key, content(role, fields));
          return {};
        }));
      }
    }
    return spool.for_each(visit, context_);
  }

  const std::string& table_;
  ColumnLayout& layout_;
  TableSource& source_;
  Merge& merge_;
  const Context& context_;
};

}  // namespace

Result<std::optional<Role>> merge_columns(const std::string& table, ColumnLayout& layout,
                                          TableSource& source, Merge& merge,
                                          const Context& context) {
  return ColumnMerger(table, layout, source, merge, context).run();
}

bool widens(std::string_view from, std::string_view to) {
  const std::string old_type = to_lower(from);
  if (old_type.starts_with("enum(") || old_type.starts_with("set(")) {
    return to.starts_with(std::string(from.substr(0, from.size() - 1)) + ',');
  }
  const auto old_limit = longest_string(old_type);
  return old_limit && longest_string(to_lower(to)) >= old_limit;
}

}  // namespace agents::rows
