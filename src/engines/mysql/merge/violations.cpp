#include "engines/mysql/merge/violations.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/merge/fit.hpp"

namespace agents::engines::mysql {
namespace {

std::string list_of(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  std::ranges::transform(names, std::back_inserter(quoted), quote_name);
  return join(quoted, ", ");
}

std::string none_is_null(const std::vector<std::string>& values) {
  return "(" + join(values, " IS NOT NULL AND ") + " IS NOT NULL)";
}

std::string exists_in(const std::string& table, const std::string& condition) {
  return fmt::format("EXISTS (SELECT 1 FROM {} WHERE {})", table, condition);
}

// The rows that may break a constraint. They are narrowed down step by step, since no statement
// can name a locked or a temporary table twice.
class Suspects {
 public:
  static Result<Suspects> open(Link& link, const Prospect& table, std::vector<std::string> names) {
    std::ranges::transform(table.shown, std::back_inserter(names), &rows::Column::name);
    std::vector<std::string> columns;
    std::vector<std::string> elements;
    for (const TableParts::Column* column : with_inputs(table.parts, names)) {
      columns.push_back(column->name);
      elements.push_back(fmt::format("{} {} NULL", quote_name(column->name), column->holding));
    }
    return Suspects(link, table, list_of(columns),
                    TRY(ScratchTable::create(link, elements, table.parts.defaults, table.shown)));
  }

  [[nodiscard]] const std::string& name() const { return scratch_->name(); }

  // Those of the live rows that stay.
  Result<void> add_live(const std::string& condition) {
    if (!table_.builds_on_live) return {};
    TRY(add(quote_name(table_.table), condition));
    return table_.leaving ? remove("NOT " + table_.stays(name())) : Result<void>();
  }

  Result<void> add_arriving(const std::string& condition) {
    return table_.arriving ? add(table_.arriving->name(), condition) : Result<void>();
  }

  Result<void> remove(const std::string& condition) {
    return link_.run(fmt::format("DELETE FROM {} WHERE {}", name(), condition));
  }

  // `source` gives those of them that are guilty.
  Result<void> report(const std::string& source, const std::string& reason, Merge& merge) {
    std::vector<std::string> selections = {"0"};
    for (const rows::Column& column : table_.shown) {
      const ColumnInfo info{.name = column.name,
                            .type = column.type,
                            .character_set = table_.parts.column(column.name)->character_set};
      selections.push_back(ColumnFormat(info).selection());
    }
    const std::string query = fmt::format("SELECT {} FROM {} ORDER BY {}", join(selections, ", "),
                                          source, ScratchTable::kOrdinal);
    return scan_lines(link_, query, [&](std::string_view line) {
      const std::vector<std::string_view> fields = split(line, '\t');
      Conflict conflict{
          .kind = Conflict::Kind::kConstraint, .object = table_.table, .reason = reason};
      for (std::size_t i = 1; i < fields.size(); ++i)
        conflict.key.push_back(cell_of(table_.shown[i - 1], fields[i]));
      merge.block(std::move(conflict));
      return Result<void>();
    });
  }

 private:
  Suspects(Link& link, const Prospect& table, std::string columns,
           std::unique_ptr<ScratchTable> scratch)
      : link_(link), table_(table), columns_(std::move(columns)), scratch_(std::move(scratch)) {}

  Result<void> add(const std::string& source, const std::string& condition) {
    return link_.run(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}", name(),
                                 columns_, source, condition));
  }

  Link& link_;
  const Prospect& table_;
  std::string columns_;
  std::unique_ptr<ScratchTable> scratch_;
};

}  // namespace

// Of equal rows, the one that is live counts as the first.
Result<void> find_duplicates(Link& link, const Prospect& table, const TableParts::Key& key,
                             bool is_old, Merge& merge) {
  if (is_old && !table.arriving) return {};
  Suspects suspects = TRY(Suspects::open(link, table, key.columns));
  const std::string values = join(key.values, ", ");
  TRY(suspects.add_live(
      is_old ? fmt::format("({0}) IN (SELECT {0} FROM {1})", values, table.arriving->name())
             : none_is_null(key.values)));
  TRY(suspects.add_arriving(none_is_null(key.values)));
  return suspects.report(
      fmt::format(
          "(SELECT {0}.*, ROW_NUMBER() OVER (PARTITION BY {1} ORDER BY {2}) AS `agents rank`"
          " FROM {0}) AS ranked WHERE `agents rank` > 1",
          suspects.name(), values, ScratchTable::kOrdinal),
      fmt::format(
          "{}: another row would have the same {}",
          key.text.starts_with("PRIMARY") ? "the primary key" : "the unique key " + quote(key.name),
          join(key.columns, ", ")),
      merge);
}

Result<void> find_failures(Link& link, const Prospect& table, const TableParts::Check& check,
                           bool is_old, Merge& merge) {
  if (is_old && !table.arriving) return {};
  Suspects suspects = TRY(Suspects::open(link, table, check.columns));
  const std::string fails = check.condition + " IS FALSE";
  if (!is_old) TRY(suspects.add_live(fails));
  TRY(suspects.add_arriving(fails));
  if (is_old && table.leaving) {
    const std::string& leaving = table.leaving->name();
    TRY(suspects.remove(exists_in(
        leaving, agreement(leaving, table.key, suspects.name(), table.key) + " AND " + fails)));
  }
  return suspects.report(
      suspects.name(),
      fmt::format("the check {}: the row would not meet {}", quote(check.name), check.condition),
      merge);
}

Result<void> find_orphans(Link& link, const Prospect& child, const TableParts::ForeignKey& key,
                          const Prospect* parent, bool is_old, Merge& merge) {
  const bool keeps_parents = parent == nullptr || parent->builds_on_live;
  if (is_old && keeps_parents && !child.arriving && (parent == nullptr || !parent->leaving))
    return {};
  Suspects suspects = TRY(Suspects::open(link, child, key.columns));
  const std::string live_parent =
      (parent == nullptr ? quote_name(key.database) + "." : "") + quote_name(key.parent);
  const auto has_parent_in = [&](const std::string& table, const std::string& condition = "TRUE") {
    return exists_in(table, agreement(table, key.parent_columns, suspects.name(), key.columns) +
                                " AND " + condition);
  };
  std::vector<std::string> values;
  std::ranges::transform(key.columns, std::back_inserter(values), quote_name);
  const std::string refers = none_is_null(values);
  if (!is_old || !keeps_parents) {
    TRY(suspects.add_live(refers));
  } else if (parent != nullptr && parent->leaving) {
    TRY(suspects.add_live(fmt::format("({}) IN (SELECT {} FROM {})", list_of(key.columns),
                                      list_of(key.parent_columns), parent->leaving->name())));
  }
  std::string referred_before = "FALSE";
  if (is_old && parent != nullptr) {
    std::vector<std::string> same = key.columns;
    same.insert(same.end(), child.key.begin(), child.key.end());
    const std::string live = quote_name(child.table);
    if (child.arriving)
      referred_before = exists_in(live, agreement(live, same, child.arriving->name(), same));
    TRY(suspects.add_arriving(referred_before));
    TRY(suspects.remove("NOT " + has_parent_in(live_parent)));
  }
  TRY(suspects.add_arriving(refers + " AND NOT " + referred_before));
  if (parent != nullptr && parent->arriving)
    TRY(suspects.remove(has_parent_in(parent->arriving->name())));
  if (keeps_parents) {
    TRY(suspects.remove(
        has_parent_in(live_parent, parent != nullptr ? parent->stays(live_parent) : "TRUE")));
  }
  return suspects.report(suspects.name(),
                         fmt::format("the foreign key {}: the row would have no parent in {}",
                                     quote(key.name), quote(key.parent)),
                         merge);
}

}  // namespace agents::engines::mysql
