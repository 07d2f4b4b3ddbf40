#include "engines/mysql/restore/alterer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "engines/mysql/restore/stand_ins.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {
namespace {

Result<Definition> read_back(Link& link, const std::string& table) {
  Definition shown{.name = table};
  TRY(show(link, shown));
  TRY(complete_definition(link, shown));
  return shown;
}

// Its parts, but that those which the server sorts by their names are sorted here.
std::vector<std::string_view> comparable_parts(const Definition& table, const Product& product) {
  const TableText text(table.text);
  std::vector<std::string_view> parts = {text.options()};
  std::multiset<std::string_view> sorted;
  for (const TableText::Element& element : text.elements()) {
    if (element.is_constraint("FOREIGN") || (element.is_constraint("CHECK") && !product.mariadb)) {
      sorted.insert(element.text);
    } else {
      parts.push_back(element.text);
    }
  }
  parts.insert(parts.end(), sorted.begin(), sorted.end());
  return parts;
}

// Empty copies of some tables, which refer only to each other.
class Mirror {
 public:
  Mirror(Link& link, const Plan& plan, const Inventory& present)
      : link_(link), plan_(plan), present_(present) {}

  Result<std::set<std::string>> run() {
    std::vector<KeptTable> copies;
    Renames renames;
    for (const auto& [from, to] : plan_.renames) renames[name_for(from)] = name_for(to);
    for (const KeptTable& table : plan_.alters) {
      KeptTable& copy =
          copies.emplace_back(KeptTable{&copy_of(*table.now), &copy_of(*table.wanted)});
      copy.alteration = Alteration::between(*copy.now, *copy.wanted, link_.product(), renames)
                            .value_or(Alteration());
    }
    Editor editor(link_);
    Alterer alterer(editor, copies);
    const auto altered = take_steps(alterer);
    if (!altered && !is_refusal(altered.error())) return Failure(altered.error());
    std::set<std::string> failed;
    for (std::size_t i = 0; i < copies.size(); ++i) {
      const Definition* refused = alterer.refused();
      const bool is_suspect =
          refused == nullptr || refused == copies[i].now || refused == copies[i].wanted;
      if (altered ? !TRY(is_as_wanted(*copies[i].wanted)) : is_suspect)
        failed.insert(plan_.alters[i].now->name);
    }
    return failed;
  }

 private:
  Result<void> take_steps(Alterer& alterer) {
    std::vector<std::string> going;
    for (const Definition& table : present_.objects) {
      if (!table.is_table() || !is_needed(table)) continue;
      // The sequence is locked.
      if (contains(table.text, "nextval("))
        return fail(ErrorCode::kUnsupported, "it uses a sequence");
      TRY(link_.run(without_inherited_collations(copy_of(table).text)));
      if (std::ranges::count(plan_.drops, &table) > 0) going.push_back(name_for(table.name));
    }
    TRY(alterer.widen());
    TRY(alterer.reshape());
    if (!going.empty()) TRY(link_.run("DROP TABLE " + join(going, ", ")));
    TRY(alterer.rename());
    return alterer.finish();
  }

  // Whether the table is altered, or can be in the way of one that is.
  bool is_needed(const Definition& table) const {
    const bool holds_names = contains(table.text, " CHECK (") && table.engine == "InnoDB" &&
                             std::ranges::count(plan_.drops, &table) > 0;
    return holds_names || std::ranges::any_of(plan_.alters, [&](const KeptTable& each) {
             return each.now == &table ||
                    (each.alteration.concerns_keys && (refers_to(table.text, each.now->name) ||
                                                       refers_to(each.now->text, table.name) ||
                                                       refers_to(each.wanted->text, table.name)));
           });
  }

  Result<bool> is_as_wanted(const Definition& wanted) {
    const Definition reached = TRY(read_back(link_, wanted.name));
    return comparable_parts(reached, link_.product()) == comparable_parts(wanted, link_.product());
  }

  const Definition& copy_of(const Definition& table) {
    const auto constraint_name = [&](const std::string& name) {
      return name_for("." + to_lower(name));
    };
    Definition& copy = copies_.emplace_back(
        with_names(table, std::bind_front(&Mirror::name_for, this), constraint_name));
    copy.counter.clear();
    return copy;
  }

  std::string name_for(const std::string& name) {
    const auto [known, is_new] = names_.try_emplace(name);
    if (is_new) known->second = new_stand_in_name();
    return known->second;
  }

  Link& link_;
  const Plan& plan_;
  const Inventory& present_;
  std::map<std::string, std::string> names_;
  std::list<Definition> copies_;
};

}  // namespace

Result<void> Alterer::widen() {
  for (const KeptTable& table : tables_) TRY(alter(*table.now, table.alteration.insertions));
  return {};
}

Result<void> Alterer::reshape() {
  Link& link = editor_.link();
  for (const KeptTable& table : tables_) TRY(alter(*table.now, table.alteration.removals));
  for (const KeptTable& table : tables_) {
    TRY(alter(*table.now, table.alteration.changes));
    const bool was_copied = !table.alteration.changes.empty() && link.affected_rows() > 0;
    const bool has_unread_columns = !table.alteration.insertions.empty() && table.events.empty();
    if (table.wanted_rows != nullptr && (was_copied || has_unread_columns)) {
      const RowFormat format = TRY(RowFormat::read(link, table.now->name));
      TRY(retitled(verify_rows(link, format, *table.wanted_rows),
                   "cannot alter the " + table.now->label()));
    }
    TRY(editor_.reset_counter({.name = table.now->name, .counter = table.wanted->counter}));
  }
  return {};
}

Result<void> Alterer::rename() {
  std::vector<std::string> pairs;
  for (const KeptTable& table : tables_) {
    if (table.now->name == table.wanted->name) continue;
    pairs.push_back(quote_name(table.now->name) + " TO " + quote_name(table.wanted->name));
  }
  if (pairs.empty()) return {};
  TRY(editor_.unlock());
  return retitled(editor_.change("RENAME TABLE " + join(pairs, ", ")), "cannot rename the tables");
}

// An index that the server once made for a foreign key gives way to any other that can serve. No
// text tells which those are, so no trial shows it.
Result<void> Alterer::finish() {
  Link& link = editor_.link();
  for (const KeptTable& table : tables_) {
    TRY(alter(*table.wanted, table.alteration.additions));
    TRY(editor_.unfold_checks(*table.wanted));
    const Definition reached = TRY(read_back(link, table.wanted->name));
    const auto rest = Alteration::between(reached, *table.wanted, link.product());
    if (rest && rest->removals.empty() && rest->surplus_columns.empty() && rest->insertions.empty())
      TRY(alter(*table.wanted, rest->changes));
  }
  return {};
}

Result<void> Alterer::alter(const Definition& table, const std::vector<std::string>& clauses) {
  if (clauses.empty()) return {};
  auto altered = editor_.change(fmt::format("ALTER {} {}", table.reference(), join(clauses, ", ")));
  if (!altered) refused_ = &table;
  return retitled(std::move(altered), "cannot alter the " + table.label());
}

Result<std::set<std::string>> try_alterations(Link& link, const Plan& plan,
                                              const Inventory& present) {
  if (plan.alters.empty()) return {};
  std::set<std::string> failed = TRY(Mirror(link, plan, present).run());
  TRY(drop_stand_ins(link));
  return failed;
}

}  // namespace agents::engines::mysql
