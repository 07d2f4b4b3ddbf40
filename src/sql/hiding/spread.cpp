#include "sql/hiding/spread.hpp"

#include <algorithm>
#include <ranges>

#include "sql/hiding/exposure.hpp"

namespace agents::sql {
namespace {

// What follows the first AS of a CREATE VIEW.
std::string_view query_of(std::string_view definition, const Dialect& dialect) {
  const std::vector<Token> tokens = tokenize(definition, dialect);
  if (!is_at(tokens, 0, "CREATE")) return definition;
  const auto as = std::ranges::find_if(tokens, [](const Token& token) { return token.is("AS"); });
  return tokens.end() - as < 2 ? "" : text_between(as[1], tokens.back());
}

// Where each item of a plain SELECT's list ends. Empty for any other query.
std::vector<std::size_t> ends_of_items(const Outline& query) {
  std::vector<std::size_t> ends;
  bool in_list = query.is(0, "SELECT");
  int depth = 0;
  for (std::size_t at = 0; at < query.tokens.size(); ++at) {
    depth += static_cast<int>(query.is(at, "( [ {")) - static_cast<int>(query.is(at, ") ] }"));
    if (depth > 0) continue;
    if (query.is(at, "UNION INTERSECT EXCEPT")) return {};
    if (!in_list || !query.is(at, ", FROM") || query.is(at - 1, "DISTINCT AS .")) continue;
    ends.push_back(at);
    in_list = query.is(at, ",");
  }
  return ends;
}

class Spreader {
 public:
  Spreader(const Lineage& lineage, HiddenColumns& hidden) : lineage_(lineage), hidden_(hidden) {}

  void run() {
    while (std::exchange(grew_, false)) {
      hidden_.row_handlers.clear();
      for (const Record& row : lineage_.copies) follow_copy(row);
      for (const Record& row : lineage_.columns) follow_generated(row);
      for (const Record& row : lineage_.routines) follow_routine(row);
      for (const Record& row : lineage_.triggers) follow_trigger(row);
      for (const Record& row : lineage_.relations) {
        for (Relation* relation : named(row[0], row[1])) {
          if (row[2] == "view") follow_view(*relation, query_of(row[4], hidden_.dialect));
          if (row[2] == "virtual") follow_virtual(*relation, row[4]);
        }
      }
    }
  }

 private:
  using Kind = Exposure::Kind;
  using Role = Mention::Role;

  // An empty schema stands for any.
  std::vector<Relation*> named(std::string_view schema, std::string_view name) {
    std::vector<Relation*> found;
    for (auto [each, end] = hidden_.relations.equal_range(folded(name)); each != end; ++each) {
      if (schema.empty() || each->second.schema == folded(schema)) found.push_back(&each->second);
    }
    return found;
  }

  const Outline& outline_of(std::string_view text) {
    const auto found = outlines_.find(text);
    return found != outlines_.end() ? found->second
                                    : outlines_.emplace(text, hidden_.outline(text)).first->second;
  }

  // False if the person has asked for it to be shown.
  bool hide(Relation& relation, std::string_view column) {
    const std::string name = folded(column);
    if (hidden_.patterns.decide(relation.schema, relation.name, name) == false) return false;
    grew_ = relation.hidden.insert(name).second || grew_;
    return true;
  }

  bool hide_all(Relation& relation) {
    bool any = relation.columns.empty();
    for (const std::string& column : relation.columns) any = hide(relation, column) || any;
    return any;
  }

  void make_opaque(Relation& relation) {
    if (hide_all(relation) && !std::exchange(relation.is_opaque, true)) grew_ = true;
  }

  void follow_copy(const Record& row) {
    for (const Relation* source : named(row[3], row[4])) {
      if (!source->hidden.contains(folded(row[5]))) continue;
      for (Relation* copy : named(row[0], row[1])) {
        if (copy->hidden.contains(folded(row[2])) || !hide(*copy, row[2])) continue;
        hidden_.copiers.insert(source->name);
        hidden_.referrers.insert(copy->name);
      }
    }
  }

  void follow_generated(const Record& row) {
    if (row[3].empty()) return;
    for (Relation* table : named(row[0], row[1])) {
      const auto is_hidden = [&](const Token& token) {
        return token.kind != Token::Kind::kString &&
               table->hidden.contains(folded(token.spelled()));
      };
      if (table->hides() && std::ranges::any_of(outline_of(row[3]).tokens, is_hidden)) {
        hide(*table, row[2]);
      }
    }
  }

  void follow_routine(const Record& row) {
    const std::string name = folded(row[0]);
    if (hidden_.revealing_routines.contains(name)) return;
    Setting setting;
    for (const auto& [table, relation] : hidden_.relations) {
      if (!is_true(row[2])) break;
      if (relation.hides()) setting.rows.push_back(&relation);
    }
    const Outline& body = outline_of(row[1]);
    if (body.tokens.empty() || builds_sql(body) ||
        !uses_in(body, hidden_, setting).exposures.empty()) {
      hidden_.revealing_routines.insert(name);
      grew_ = true;
    }
  }

  // The body, and those of the routines that it calls, by their names.
  std::multimap<std::string, const Outline*> code_of(const Record& trigger) {
    std::multimap<std::string, const Outline*> code;
    std::vector waiting = {code.emplace(folded(trigger[2]), &outline_of(trigger[3]))->second};
    std::set<std::string> seen;
    while (!waiting.empty()) {
      const Outline& body = *waiting.back();
      waiting.pop_back();
      for (const Mention& call : body.mentions) {
        if (call.parts.empty() || !body.is(call.last + 1, "(")) continue;
        if (!seen.insert(call.parts.back()).second) continue;
        for (auto [each, end] = hidden_.routines.equal_range(call.parts.back()); each != end;
             ++each) {
          waiting.push_back(code.emplace(each->first, &outline_of(each->second))->second);
        }
      }
    }
    return code;
  }

  // Values can pass through variables, so whatever such a trigger writes is taken for a copy.
  void follow_trigger(const Record& row) {
    const std::vector<Relation*> tables = named(row[0], row[1]);
    Setting setting;
    std::ranges::copy_if(tables, std::back_inserter(setting.rows), &Relation::hides);
    const auto code = code_of(row);
    std::set<std::string> sources;
    for (const auto& [name, body] : code) {
      for (const Relation* table : setting.rows) hidden_.row_handlers.emplace(name, *table);
      const Uses uses = uses_in(*body, hidden_, setting);
      for (const Exposure& each : uses.exposures) {
        if (each.relation != nullptr) sources.insert(each.relation->name);
      }
    }
    if (sources.empty()) return;
    bool copies = false;
    for (const auto& [name, body] : code) {
      if (body->has("RAISE SIGNAL ASSERT")) hidden_.quoters.insert(folded(row[1]));
      copies = hide_written(*body, tables) || copies;
      for (Relation* table : tables) hide_assigned(*body, *table, setting);
    }
    if (!copies) return;
    hidden_.copiers.merge(sources);
    hidden_.copiers.insert(folded(row[1]));
    for (const auto& [name, body] : code) hidden_.copiers.insert(name);
  }

  bool hide_written(const Outline& body, const std::vector<Relation*>& but_for) {
    bool any = false;
    for (const Mention& mention : body.mentions) {
      if (!mention.is_written) continue;
      for (Relation* table : named({}, mention.parts.back())) {
        if (std::ranges::count(but_for, table) == 0) any = hide_all(*table) || any;
      }
    }
    return any;
  }

  // In its own table: each column that a statement with a hidden value assigns to.
  void hide_assigned(const Outline& body, Relation& table, const Setting& setting) {
    const Uses uses = uses_in(body, hidden_, setting);
    for (const Exposure& exposure : uses.exposures) {
      std::size_t start = exposure.at;
      while (start > 0 && !body.is(start - 1, "; BEGIN")) --start;
      for (const Mention& name : body.mentions) {
        if (name.first < start || name.last >= exposure.at || name.parts.empty()) continue;
        const bool is_set = name.parts.front() == "new" && body.is(name.last + 1, "= :") &&
                            body.is(name.first - 1, "; BEGIN THEN ELSE SET ,");
        if (is_set || name.role == Role::kAssigned) hide(table, name.parts.back());
      }
    }
  }

  void follow_view(Relation& view, std::string_view text) {
    if (view.is_opaque) return;
    const Outline& query = outline_of(text);
    const Uses uses = uses_in(query, hidden_, {.home = view.schema});
    const std::vector<std::size_t> ends = ends_of_items(query);
    const auto is_confined = [&](const Exposure& each) {
      return hide_item(view, ends, query, each);
    };
    if (query.tokens.empty() || !std::ranges::all_of(uses.exposures, is_confined))
      make_opaque(view);
  }

  // False unless the exposure can be pinned on some of the view's columns.
  bool hide_item(Relation& view, const std::vector<std::size_t>& ends, const Outline& query,
                 const Exposure& exposure) {
    const auto end = std::ranges::upper_bound(ends, exposure.at);
    if (end == ends.end() || exposure.relation == nullptr) return false;
    const auto is_star = [&](std::size_t at) { return query.is(at - 1, "*"); };
    if (exposure.kind == Kind::kStar && *end == exposure.at + 1) {
      // Where two columns have one name, the second gets an ending.
      return std::ranges::all_of(exposure.relation->hidden, [&](const std::string& name) {
        for (const std::string& column : view.columns) {
          if (folded(column).starts_with(name)) hide(view, column);
        }
        return view.has_column(name);
      });
    }
    if (ends.size() != view.columns.size() || std::ranges::any_of(ends, is_star)) return false;
    hide(view, view.columns[static_cast<std::size_t>(end - ends.begin())]);
    return true;
  }

  // A full-text index answers for all its columns at once, and keeps them in tables of its own.
  void follow_virtual(Relation& table, std::string_view definition) {
    const Uses uses = uses_in(outline_of(definition), hidden_, {});
    const auto is_indexed = [&](const Relation& source) {
      return source.is_opaque || std::ranges::any_of(source.hidden, [&](const std::string& name) {
               return table.has_column(name);
             });
    };
    if (!table.hides() && std::ranges::none_of(uses.relations, is_indexed)) return;
    make_opaque(table);
    for (const Relation& source : uses.relations) {
      if (source.name != table.name) hidden_.copiers.insert(source.name);
    }
    for (auto& [name, relation] : hidden_.relations) {
      if (table.is_opaque && name.starts_with(table.name + "_")) make_opaque(relation);
    }
  }

  const Lineage& lineage_;
  HiddenColumns& hidden_;
  std::map<std::string_view, Outline> outlines_;
  bool grew_ = true;
};

}  // namespace

void spread(const Lineage& lineage, HiddenColumns& hidden) {
  Spreader(lineage, hidden).run();
}

}  // namespace agents::sql
