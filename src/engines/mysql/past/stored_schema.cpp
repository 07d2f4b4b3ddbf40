#include "engines/mysql/past/stored_schema.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/schema/tables.hpp"

namespace agents::engines::mysql {
namespace {

TriggerInfo trigger_info(const Definition& trigger) {
  const Tokens tokens = tokens_of(trigger);
  const auto timing =
      std::ranges::find_if(tokens, [](const auto& t) { return t.is_one_of("BEFORE AFTER"); });
  const bool is_before = timing != tokens.end() && timing->is("BEFORE");
  return {trigger.name, is_before ? "BEFORE" : "AFTER", trigger.event, trigger.text};
}

class StoredSchema final : public sql::Connection {
 public:
  StoredSchema(State state, CopySource copy) : state_(std::move(state)), source_(std::move(copy)) {}

  Result<std::vector<sql::SchemaObject>> schema() override {
    return schema_of(state_.inventory.objects);
  }

  Result<std::vector<std::string>> table_names() override {
    std::vector<std::string> names;
    for (const Definition& object : state_.inventory.objects) {
      if (object.is_table() || object.type == ObjectType::kView) names.push_back(object.name);
    }
    std::ranges::sort(names);
    return names;
  }

  Result<TableInfo> describe(std::string_view table) override {
    const Definition* stored = state_.inventory.find(ObjectType::kTable, table);
    if (stored == nullptr) stored = state_.inventory.find(ObjectType::kView, table);
    if (stored == nullptr) return sql::no_such_table(table, TRY(table_names()));
    if (!copy_) copy_ = TRY(source_(state_));
    auto described = copy_->describe(table);
    if (!described && described.error().code != ErrorCode::kNotFound) return described;
    TableInfo info = described.value_or(TableInfo{.name = stored->name,
                                                  .type = std::string(keyword_of(stored->type)),
                                                  .problem = "the server cannot create it again"});
    info.definition = schema_of({*stored}).front().definition;
    info.triggers.clear();
    for (const Definition& object : state_.inventory.objects) {
      if (object.type == ObjectType::kTrigger && object.table == table)
        info.triggers.push_back(trigger_info(object));
    }
    std::ranges::sort(info.triggers, {}, &TriggerInfo::name);
    return info;
  }

  const sql::Dialect& dialect() const override { return kDialect; }
  std::string product() const override { return "MySQL or MariaDB"; }
  void interrupt(bool /*interrupted*/) override {}
  sql::Placement placement_of(std::string_view /*statement*/) const override {
    return sql::Placement::kInside;
  }
  bool in_transaction() const override { return false; }
  std::vector<std::string> side_effects() const override { return {}; }

  Result<std::unique_ptr<sql::Cursor>> execute(std::string_view /*statement*/,
                                               sql::Intent /*intent*/) override {
    return refusal();
  }
  Result<void> begin() override { return refusal(); }
  Result<bool> drop(std::string_view /*table*/) override { return refusal(); }

 private:
  static Failure refusal() { return fail(ErrorCode::kInvalidArgument, "there is no SQL to run"); }

  State state_;
  CopySource source_;
  std::unique_ptr<sql::Connection> copy_;
};

}  // namespace

std::unique_ptr<sql::Connection> stored_schema(State state, CopySource copy) {
  return std::make_unique<StoredSchema>(std::move(state), std::move(copy));
}

}  // namespace agents::engines::mysql
