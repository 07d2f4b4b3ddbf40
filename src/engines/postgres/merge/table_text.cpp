#include "engines/postgres/merge/table_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::postgres {
namespace {

using Clauses = std::vector<std::string_view> TableParts::*;

// What a check or a statement is about, without what it says of that.
std::string subject_of(std::string_view clause) {
  const std::vector<sql::Token> tokens = sql::tokenize(clause, kDialect);
  if (tokens.at(0).is("CONSTRAINT")) return tokens.at(1).spelled();
  const std::size_t end = std::min({ddl::find(tokens, {"SET"}) + 2,
                                    ddl::find(tokens, {"REPLICA", "IDENTITY"}) + 2, tokens.size()});
  return std::string(ddl::text_of(tokens, 0, end));
}

class TableComposer {
 public:
  TableComposer(const std::string& name, const Three<TableVersion>& tables, Merge& merge)
      : name_(name), tables_(tables), merge_(merge) {}

  Entry run(const std::vector<rows::MergedColumn>& columns) {
    std::vector<std::string> items = column_items(columns);
    std::ranges::move(clauses("constraint", &TableParts::checks), std::back_inserter(items));
    const std::string lineage = part("parent or partition key", &TableParts::lineage);
    const std::string options = part("list of options", &TableParts::options);
    Entry entry = tables_.ours.item->entry;
    entry.create = fmt::format(
        "CREATE {}TABLE {} ({}{}\n){}{}{};\n",
        choose("logging", [](const auto& t) { return t.parts->is_unlogged ? "UNLOGGED " : ""; }),
        tables_.ours.parts->name, items.empty() ? "" : "\n    ", join(items, ",\n    "),
        lineage.empty() ? "" : "\n", lineage, options.empty() ? "" : "\nWITH (" + options + ")");
    for (const std::string& statement : clauses("option", &TableParts::statements)) {
      entry.create += statement + ";\n";
    }
    for (const auto text : {&Entry::owner, &Entry::tablespace, &Entry::access_method}) {
      entry.*text = choose("owner or storage", [&](const auto& t) { return t.item->entry.*text; });
    }
    return entry;
  }

 private:
  std::vector<std::string> column_items(const std::vector<rows::MergedColumn>& columns) const {
    std::vector<std::string> items;
    for (const rows::MergedColumn& column : columns) {
      if (!column.kept) continue;
      const rows::ColumnShape& shape = column.definition();
      if (tables_[column.defined_by].own_column(shape.name) == nullptr) continue;
      const TableParts::Column* named = tables_[column.named_by].own_column(column.name());
      items.emplace_back(trim(fmt::format(
          "{} {} {}", named != nullptr ? std::string(named->name) : kDialect.quote(column.name()),
          shape.type, shape.definition)));
    }
    return items;
  }

  std::optional<std::string> merged(std::string_view type, const rows::Texts& texts) {
    if (merge_.selection.cuts_tables()) return texts.ours;
    return texts[rows::merge_definition(type, name_, texts, merge_)];
  }

  std::string choose(std::string_view type,
                     const std::function<std::string(const TableVersion&)>& text) {
    return merged(type, {text(tables_.base), text(tables_.ours), text(tables_.theirs)})
        .value_or("");
  }

  std::string part(std::string_view type, std::string_view TableParts::* member) {
    return choose(type, [&](const TableVersion& t) { return std::string((*t.parts).*member); });
  }

  std::vector<std::string> clauses(std::string_view type, Clauses member) {
    std::map<std::string, rows::Texts> by_subject;
    for (const Role role : kRoles) {
      for (const std::string_view clause : (*tables_[role].parts).*member) {
        by_subject[subject_of(clause)][role] = clause;
      }
    }
    std::vector<std::string> kept;
    for (const auto& [subject, texts] : by_subject) {
      if (auto text = merged(type, texts)) kept.push_back(std::move(*text));
    }
    return kept;
  }

  const std::string& name_;
  const Three<TableVersion>& tables_;
  Merge& merge_;
};

bool differ_only_in_layout(const Entry& one, const Entry& other) {
  const auto left = TableParts::of(one);
  const auto right = TableParts::of(other);
  return left && right && left->columns == right->columns && left->lineage == right->lineage &&
         left->options == right->options && left->is_unlogged == right->is_unlogged &&
         std::ranges::is_permutation(left->checks, right->checks) &&
         std::ranges::is_permutation(left->statements, right->statements);
}

}  // namespace

Entry compose_table(const std::string& name, const Three<TableVersion>& tables,
                    const std::vector<rows::MergedColumn>& columns, Merge& merge) {
  Entry entry = TableComposer(name, tables, merge).run(columns);
  for (const Role side : {Role::kOurs, Role::kTheirs}) {
    const Entry& dumped = tables[side].item->entry;
    if (differ_only_in_layout(entry, dumped)) entry.create = dumped.create;
  }
  return entry;
}

void take_wanted_layout(Entries& reached, const Entries& wanted) {
  std::map<std::string, const Entry*> tables;
  for (const Entry& entry : wanted) {
    if (entry.type == "TABLE") tables[entry.identity()] = &entry;
  }
  for (Entry& entry : reached) {
    const auto found = tables.find(entry.identity());
    if (found == tables.end() || entry.create == found->second->create) continue;
    if (differ_only_in_layout(entry, *found->second)) entry.create = found->second->create;
  }
}

}  // namespace agents::engines::postgres
