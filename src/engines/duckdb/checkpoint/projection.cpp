#include "engines/duckdb/checkpoint/projection.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "rows/dropped_column.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::duckdb {
namespace {

using Presence = rows::RowShape::Presence;

constexpr int kRowsSampled = 100;

std::string as_text(const std::string& expression) {
  return fmt::format("(CAST({} AS VARCHAR) COLLATE \"binary\")", expression);
}

std::string comparable(const std::string& expression, std::string_view type) {
  if (compares_exactly(type)) return expression;
  if (!type.starts_with("UNION(") || type.ends_with(']')) return as_text(expression);
  // The text of a union does not say which member it holds.
  return as_text(
      fmt::format("union_tag({0})::VARCHAR || ': ' || coalesce({0}::VARCHAR, 'NULL')", expression));
}

std::optional<std::size_t> place_of(const std::vector<ColumnInfo>& columns,
                                    const std::string& name) {
  const auto found = std::ranges::find(columns, name, &ColumnInfo::name);
  if (found == columns.end()) return std::nullopt;
  return found - columns.begin();
}

class Projector {
 public:
  Projector(const Instance& instance, const Table& before, const Table& after)
      : instance_(instance),
        before_(before),
        after_(after),
        old_(before.info.columns),
        new_(after.info.columns) {}

  Result<Projection> run(std::size_t max_values) {
    for (std::size_t i = 0; i < std::min(old_.size(), new_.size()); ++i) {
      if (!TRY(was_renamed(i))) continue;
      result_.details.push_back(fmt::format("column {} renamed to {}", old_[i].name, new_[i].name));
      old_[i].name = new_[i].name;
    }
    std::ranges::move(sql::describe_column_changes(old_, new_),
                      std::back_inserter(result_.details));
    for (std::size_t i = 0; i < new_.size(); ++i) {
      if (!new_[i].generated) add_present(i);
    }
    for (std::size_t i = 0; i < old_.size(); ++i) {
      if (!old_[i].generated && !stored_place(new_, old_[i].name)) TRY(add_dropped(i, max_values));
    }
    choose_key();
    return std::move(result_);
  }

 private:
  static std::optional<std::size_t> stored_place(const std::vector<ColumnInfo>& columns,
                                                 const std::string& name) {
    const auto place = place_of(columns, name);
    return place && !columns[*place].generated ? place : std::nullopt;
  }

  // A rename leaves no trace, so this judges by place, type and the first values. A wrong guess
  // costs only the wording: the values are compared either way.
  Result<bool> was_renamed(std::size_t place) const {
    if (place_of(new_, old_[place].name) || place_of(old_, new_[place].name) ||
        before_.stored_types[place] != after_.stored_types[place] || old_[place].generated ||
        new_[place].generated) {
      return false;
    }
    const auto sample = [&](const Table& table) {
      return fmt::format("(SELECT {} FROM {} LIMIT {})", as_text(column_at(place)),
                         source_of(table), kRowsSampled);
    };
    return integer_in(TRY(instance_.value(fmt::format(
               "SELECT 2 * (SELECT count(*) FROM ({0} INTERSECT ALL {1})) >= count(*) FROM {0}",
               sample(before_), sample(after_))))) != 0;
  }

  void add(const std::string& name, Presence presence, const std::string& before,
           const std::string& after, const std::string& type) {
    result_.shape.columns.push_back({name, presence});
    result_.columns.push_back({comparable(before, type), comparable(after, type),
                               type == "FLOAT" || type == "DOUBLE" ? type : ""});
  }

  void add_present(std::size_t place) {
    const ColumnInfo& column = new_[place];
    const std::string& type = after_.stored_types[place];
    const auto old_place = stored_place(old_, column.name);
    if (!old_place) {
      add(column.name, Presence::kAdded, filler_for(place), column_at(place), type);
      return;
    }
    const bool same_type = before_.stored_types[*old_place] == type;
    add(column.name, Presence::kBoth, column_at(*old_place), column_at(place),
        same_type ? type : "VARCHAR");
    if (same_type) result_.columns.back().places = {*old_place, place};
  }

  // What old rows got in a new column: its default, if that is one fixed value.
  std::string filler_for(std::size_t place) const {
    const auto cast = [&](const std::string& value) {
      return fmt::format("CAST({} AS {})", value, after_.stored_types[place]);
    };
    const auto text =
        instance_.value("SELECT " + as_text(cast(new_[place].default_value.value_or("NULL"))));
    const bool known =
        text && !std::holds_alternative<Null>(*text) && !contains(text_in(*text), '\0');
    return cast(known ? literal(text_in(*text)) : "NULL");
  }

  Result<void> add_dropped(std::size_t place, std::size_t max_values) {
    const std::string& type = before_.stored_types[place];
    add(old_[place].name, Presence::kDropped, column_at(place), "NULL::" + type, type);
    rows::DroppedColumn column{old_[place].name, before_.info.primary_key};
    std::erase(column.key, column.name);
    const std::string rows =
        fmt::format("FROM {} WHERE {} IS NOT NULL", source_of(before_), column_at(place));
    column.values =
        static_cast<std::uint64_t>(integer_in(TRY(instance_.value("SELECT count(*) " + rows))));
    std::string cells;
    for (const std::string& part : column.key) {
      cells += column_at(place_of(before_.info.columns, part).value_or(place)) + ", ";
    }
    column.first_rows =
        TRY(instance_.all(fmt::format("SELECT {}{} {} LIMIT {}", cells, column_at(place), rows,
                                      std::min<std::uint64_t>(max_values, column.values))));
    rows::describe_values(column, result_.details);
    return {};
  }

  // The new table's key if both sides have its columns, else the old one's.
  void choose_key() {
    const auto& columns = result_.shape.columns;
    for (const Table* table : {&after_, &before_}) {
      std::vector<std::size_t> key;
      for (const std::string& name : table->info.primary_key) {
        const auto column = std::ranges::find(columns, name, &rows::RowShape::Column::name);
        if (column == columns.end() || column->presence != Presence::kBoth) break;
        key.push_back(static_cast<std::size_t>(column - columns.begin()));
      }
      if (key.empty() || key.size() != table->info.primary_key.size()) continue;
      result_.shape.key = std::move(key);
      return;
    }
  }

  const Instance& instance_;
  const Table& before_;
  const Table& after_;
  std::vector<ColumnInfo> old_;  // Under their new names.
  const std::vector<ColumnInfo>& new_;
  Projection result_;
};

}  // namespace

std::string column_at(std::size_t place) {
  return fmt::format("c{}", place);
}

bool compares_exactly(std::string_view type) {
  if (type.ends_with(']')) return false;
  return type.ends_with("INT") || type.ends_with("INTEGER") || type.starts_with("DECIMAL") ||
         type.starts_with("TIMESTAMP") || type == "BOOLEAN" || type == "BLOB" || type == "DATE" ||
         type == "UUID";
}

std::string values_differ(const std::string& one, const std::string& other, std::string_view type) {
  const auto differ = [&](const auto& form) {
    return fmt::format("{} IS DISTINCT FROM {}", form(one), form(other));
  };
  if (type == "FLOAT" || type == "DOUBLE") {
    return differ([](const std::string& value) { return value + "::BIT"; });
  }
  std::string condition = differ([&](const std::string& value) { return comparable(value, type); });
  if (compares_exactly(type) || type == "VARCHAR") return condition;
  // The text hides the members of unions and the types in variants; the key hides a zero's sign.
  return condition + " OR " + differ([](const std::string& value) {
           return fmt::format("create_sort_key({}, 'ASC NULLS LAST')", value);
         });
}

std::string source_of(const Table& table, std::string_view alias) {
  std::vector<std::string> columns(table.info.columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) columns[i] = column_at(i);
  return fmt::format("{} AS {}({})", table.sql_name(), alias, join(columns, ", "));
}

Result<Projection> project(const Instance& instance, const Table& before, const Table& after,
                           std::size_t max_values) {
  return Projector(instance, before, after).run(max_values);
}

}  // namespace agents::engines::duckdb
