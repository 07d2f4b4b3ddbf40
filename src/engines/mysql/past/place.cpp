#include "engines/mysql/past/place.hpp"

#include <algorithm>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/restore/row_writer.hpp"
#include "engines/mysql/sandbox/clone.hpp"
#include "engines/mysql/sandbox/repointing.hpp"
#include "engines/mysql/schema/ddl.hpp"
#include "engines/mysql/schema/table_text.hpp"
#include "engines/mysql/sql/driver.hpp"

namespace agents::engines::mysql {
namespace {

using enum ObjectType;

Definition without_definer(Definition object) {
  const Tokens tokens = tokens_of(object);
  const auto definer = std::ranges::find_if(tokens, [](const auto& t) { return t.is("DEFINER"); });
  const auto at = static_cast<std::size_t>(definer - tokens.begin());
  if (definer_of(object.text).empty()) return object;
  const sql::Token& last = tokens.at(at + (sql::is_at(tokens, at + 3, "@") ? 4 : 2));
  object.text = with_part_replaced(object.text, sql::text_between(*definer, last), "");
  return object;
}

// A copy of a foreign key to another database would bind that one's rows.
std::string creation_within_database(const Definition& relation) {
  if (!relation.is_table()) return relation.text;
  const TableText text(relation.text);
  TextEdit edit(relation.text);
  for (std::size_t i = 1; i < text.elements().size(); ++i) {
    const TableText::Element& element = text.elements()[i];
    if (!element.is_constraint("FOREIGN") ||
        !sql::is_at(element.tokens, element.find("REFERENCES") + 2, ".")) {
      continue;
    }
    edit.replace({text.elements()[i - 1].text.end(), element.text.end()}, "");
  }
  return without_inherited_collations(edit.text());
}

class MysqlPlace final : public rows::Place {
 public:
  MysqlPlace(const HandlerConfig& original, const HandlerConfig& clone, const State& state,
             const Job& job)
      : original_(original), config_(clone), state_(state), job_(job) {}

  Result<std::unique_ptr<sql::Connection>> connect() override {
    return driver().connect(config_, sql::Access::kRead, job_.context);
  }

  Result<rows::Unbuilt> build() override {
    TRY(place_clone(original_, {}, {}));  // It names the grant.
    TRY(remove_clone(TRY(Address::of(config_)), job_.context));
    TRY(open());
    Editor editor(*link_);
    TRY(editor.create_database());
    TRY(editor.set_database_options(inventory_.options));
    rows::Unbuilt unbuilt;
    for (const Definition& object : inventory_.objects) {
      if (object.type == kEvent || object.type == kHistogram) continue;
      const auto created = create(object);
      if (created) continue;
      if (!is_refusal(created.error())) return Failure(created.error());
      unbuilt.emplace(object.type == kTrigger ? rows::kUnbuiltCopier : source_name(object),
                      created.error().message + ": " + created.error().cause);
    }
    TRY(editor.set_database_options(inventory_.options));
    return unbuilt;
  }

  // A table is made anew, since its triggers cannot be switched off.
  Result<void> load(const rows::Source& source) override {
    if (!link_) TRY(open());
    Editor editor(*link_);
    const Definition* table = inventory_.find(kTable, source.name);
    if (table == nullptr) return editor.set_counter(*inventory_.find(kSequence, source.name));
    TRY(editor.drop(*table));
    TRY(create(*table));
    TRY(link_->run("START TRANSACTION"));
    TRY(fill_table(*link_, table->name, *state_.table(table->name), job_));
    TRY(editor.commit());
    TRY(link_->records("ANALYZE TABLE " + quote_name(table->name)));
    for (const Definition& object : inventory_.objects) {
      if (object.type != kTrigger || object.table != table->name) continue;
      // build() has noted a refusal.
      if (auto made = create(object); !made && !is_refusal(made.error())) return made;
      TRY(editor.set_database_options(inventory_.options));
    }
    return {};
  }

  bool loads_in_one_step() const override { return false; }

 private:
  Result<void> open() {
    const Address address = TRY(Address::of(config_));
    link_ = TRY(open_pinned(address));
    relay_.emplace(*link_, job_.context);
    inventory_ = as_in_clone({.inventory = state_.inventory}, address, link_->product()).inventory;
    return {};
  }

  Result<void> create(const Definition& object) {
    const std::string headline = "cannot create the " + object.label();
    if (object.text.empty() || object.broken) {
      return fail(ErrorCode::kUnsupported, headline, coverage_warning(object));
    }
    if (object.engine.empty()) return Editor(*link_).create(without_definer(object));
    return retitled(link_->run(creation_within_database(object)), headline);
  }

  const HandlerConfig& original_;
  const HandlerConfig& config_;
  const State& state_;
  Job job_;
  std::unique_ptr<Link> link_;
  std::optional<StopRelay> relay_;
  Inventory inventory_;  // As the clone has it.
};

}  // namespace

std::string source_name(const Definition& object) {
  return object.engine.empty() && object.type != kView ? object.name + "()" : object.name;
}

std::unique_ptr<rows::Place> make_place(const HandlerConfig& original, const HandlerConfig& clone,
                                        const State& state, const Job& job) {
  return std::make_unique<MysqlPlace>(original, clone, state, job);
}

}  // namespace agents::engines::mysql
