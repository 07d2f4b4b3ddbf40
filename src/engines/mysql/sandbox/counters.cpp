#include "engines/mysql/sandbox/counters.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/schema/ddl.hpp"

namespace agents::engines::mysql {
namespace {

Result<Definition> shown_table(Link& link, const std::string& name) {
  Definition table{.name = name};
  TRY(show(link, table));
  return table;
}

}  // namespace

CounterLoan::CounterLoan(Link& link, const std::vector<Definition>& tables,
                         const std::set<std::string>& reached)
    : link_(link), tables_(tables) {
  for (const Definition& table : tables) {
    if (table.is_table() && !table.counter.empty() && reached.contains(table.name))
      counters_.push_back({table});
  }
}

Result<void> CounterLoan::note_start() {
  for (Counter& counter : counters_) counter.before = TRY(shown_table(link_, counter.before.name));
  return {};
}

Result<void> CounterLoan::note_use() {
  for (Counter& counter : counters_)
    counter.after = TRY(shown_table(link_, counter.before.name)).counter;
  std::erase_if(counters_, [](const Counter& each) { return each.after == each.before.counter; });
  return {};
}

Result<void> CounterLoan::give_back() {
  TRY(forget_those_in_use());
  // An ALTER also takes the tables at the other end of its foreign keys.
  std::vector<Definition> related;
  std::ranges::copy_if(tables_, std::back_inserter(related), [&](const Definition& table) {
    return table.is_table() && std::ranges::any_of(counters_, [&](const Counter& counter) {
             const Definition& moved = counter.before;
             return table.name == moved.name || refers_to(table.text, moved.name) ||
                    refers_to(moved.text, table.name);
           });
  });
  Editor editor(link_);
  TRY(editor.lock_gently(related));
  TRY(forget_those_in_use());
  for (const Counter& counter : counters_) TRY(editor.reset_counter(counter.before));
  return editor.unlock();
}

Result<void> CounterLoan::forget_those_in_use() {
  for (auto counter = counters_.begin(); counter != counters_.end();) {
    const bool has_moved = TRY(shown_table(link_, counter->before.name)).counter != counter->after;
    counter = has_moved ? counters_.erase(counter) : counter + 1;
  }
  return {};
}

}  // namespace agents::engines::mysql
