#include "engines/postgres/merge/script_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/merge/large_object_merge.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/values.hpp"
#include "rows/merge/stored_source.hpp"

namespace agents::engines::postgres {
namespace {

using Line = std::optional<std::string_view>;

// Gives the large object {0} the owner {1} and the privileges {2}. The block ends with {3}.
constexpr std::string_view kGrantLargeObject =
    "DECLARE item record; BEGIN FOR item IN SELECT * FROM aclexplode({2}::aclitem[]) LOOP "
    "EXECUTE format('GRANT %s ON LARGE OBJECT {0} TO %s %s', item.privilege_type, "
    "CASE item.grantee WHEN 0 THEN 'PUBLIC' ELSE item.grantee::regrole::text END, "
    "CASE WHEN item.is_grantable THEN 'WITH GRANT OPTION' END); END LOOP; "
    "EXECUTE format('ALTER LARGE OBJECT {0} OWNER TO %I', {1}); {3}";

// Two versions of a table, both in the columns of the second. A new column is NULL.
class AlteredSource final : public rows::StoredSource {
 public:
  AlteredSource(const rows::Table& from, const rows::Table& to, const Job& job)
      : StoredSource({&from, &from, &to}, job) {
    for (const rows::Column& column : to.columns) {
      shape_.columns.push_back({column.name, column.type});
      const auto old = std::ranges::find(from.columns, column.name, &rows::Column::name);
      places_.push_back(static_cast<std::size_t>(old - from.columns.begin()));
    }
    const auto name = &rows::Column::name;
    is_reshaped_ = !std::ranges::equal(from.columns, to.columns, {}, name, name);
    const auto old_place = [&](std::size_t at) { return places_[at]; };
    if (!std::ranges::equal(from.key, to.key, {}, {}, old_place)) return;
    for (const std::size_t at : to.key) shape_.key.push_back(to.columns[at].name);
  }

  const rows::TableShape& shape(Role /*role*/) const override { return shape_; }

  Result<void> read(Role role, Extent extent, const rows::LineSink& sink) override {
    if (!is_reshaped_) return StoredSource::read(role, extent, sink);
    if (role == Role::kTheirs) return StoredSource::read(role, Extent::kAll, sink);
    return StoredSource::read(role, Extent::kAll, [&](std::string_view line) {
      const std::vector<std::string_view> old = split(line, '\t');
      std::vector<std::string> fields;
      fields.reserve(places_.size());
      for (const std::size_t at : places_) {
        fields.emplace_back(at < old.size() ? old[at] : rows::kNullField);
      }
      return sink(join(fields, "\t"));
    });
  }

  Result<std::optional<std::string>> default_of(Role /*role*/,
                                                const rows::ColumnShape& /*column*/) override {
    return std::nullopt;
  }
  Result<std::vector<bool>> match(Role /*role*/, const std::string& /*condition*/,
                                  std::span<const std::string_view> /*lines*/) override {
    return fail(ErrorCode::kInternal, "a script has no condition");
  }

 private:
  rows::TableShape shape_;
  std::vector<std::size_t> places_;  // Of each column in the old rows.
  bool is_reshaped_ = false;
};

class RowSpeller {
 public:
  RowSpeller(const rows::Table& table, bool has_key, const EntryIndex& entries)
      : table_(table), name_(sql_name_of(table.name, entries)), has_key_(has_key) {
    for (const std::string& each : entries.lineage(table.name)) {
      for (const Item* part : entries.parts_of(each)) note_fixed_columns(part->entry, entries);
    }
  }

  // A unique index is checked row by row, so a change to its columns is a delete and an insert.
  [[nodiscard]] bool can_update(std::string_view old_line, std::string_view new_line) const {
    const rows::Fields before = split(old_line, '\t');
    const rows::Fields after = split(new_line, '\t');
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      if (before.at(i) != after.at(i) && (fixes_all_ || fixed_.contains(table_.columns[i].name))) {
        return false;
      }
    }
    return has_key_;
  }

  [[nodiscard]] std::string deletion(std::string_view line) const {
    return fmt::format("DELETE FROM ONLY {} WHERE {};\n", name_, condition(line));
  }

  [[nodiscard]] std::string update(std::string_view old_line, std::string_view new_line) const {
    const rows::Fields before = split(old_line, '\t');
    const rows::Fields after = split(new_line, '\t');
    std::vector<std::string> assignments;
    for (std::size_t i = 0; i < table_.columns.size(); ++i) {
      if (before.at(i) != after.at(i)) assignments.push_back(equation(i, after));
    }
    return fmt::format("UPDATE ONLY {} SET {} WHERE {};\n", name_, join(assignments, ", "),
                       condition(old_line));
  }

  [[nodiscard]] std::string insertion(std::string_view line) const {
    if (table_.columns.empty()) return fmt::format("INSERT INTO {} DEFAULT VALUES;\n", name_);
    const rows::Fields fields = split(line, '\t');
    std::vector<std::string> names;
    std::vector<std::string> values;
    for (const rows::Column& column : table_.columns) {
      values.push_back(constant_of(fields.at(names.size()), column));
      names.push_back(kDialect.quote(column.name));
    }
    return fmt::format("INSERT INTO {} ({}){} VALUES ({});\n", name_, join(names, ", "),
                       has_identity_ ? " OVERRIDING SYSTEM VALUE" : "", join(values, ", "));
  }

 private:
  void note_fixed_columns(const Entry& entry, const EntryIndex& entries) {
    const bool is_identity =
        entry.type == "SEQUENCE" && contains(entry.create, " GENERATED ALWAYS ");
    has_identity_ = has_identity_ || is_identity;
    const bool is_unique = entry.type == "CONSTRAINT" || entry.create.starts_with("CREATE UNIQUE");
    if (!is_identity && !is_unique) return;
    for (const sql::Token& token : sql::tokenize(entry.create, kDialect)) {
      fixed_.insert(token.spelled());
    }
    const Item* table = entries.table(table_.name);
    const bool is_other_key = is_unique && !contains(entry.create, " PRIMARY KEY (");
    if (is_other_key && table != nullptr &&
        contains(table->entry.create, " GENERATED ALWAYS AS (")) {
      fixes_all_ = true;
    }
  }

  std::string equation(std::size_t at, const rows::Fields& fields) const {
    const rows::Column& column = table_.columns[at];
    return kDialect.quote(column.name) + " = " + constant_of(fields.at(at), column);
  }

  // Without a key it goes by the values' texts, since not every type can be compared.
  std::string condition(std::string_view line) const {
    const rows::Fields fields = split(line, '\t');
    std::vector<std::string> tests;
    if (has_key_) {
      for (const std::size_t at : table_.key) {
        const std::string& type = table_.columns[at].type;
        const bool is_plain =
            table_.columns[at].kind == rows::ValueKind::kInteger || type == "text";
        tests.push_back(equation(at, fields) + (is_plain ? "" : "::" + type));
      }
      return join(tests, " AND ");
    }
    for (const rows::Column& column : table_.columns) {
      const std::string_view field = fields.at(tests.size());
      const std::string value = field == rows::kNullField
                                    ? "IS NULL"
                                    : fmt::format("COLLATE \"C\" = {}::{}::text",
                                                  constant_of(field, column), column.type);
      tests.push_back(kDialect.quote(column.name) + "::text " + value);
    }
    return fmt::format("ctid = (SELECT ctid FROM ONLY {} WHERE {} LIMIT 1)", name_,
                       tests.empty() ? "true" : join(tests, " AND "));
  }

  const rows::Table& table_;
  std::string name_;
  bool has_key_;
  bool has_identity_ = false;
  std::set<std::string> fixed_;  // The columns that no UPDATE may set, among other words.
  bool fixes_all_ = false;
};

std::string creation_of_large_object(const rows::Fields& fields, ScriptTarget target) {
  const std::string_view ending = target == ScriptTarget::kEmptyDatabase ? kUnlessForbidden : "END";
  const auto constant = [&](std::size_t at) { return constant_of(fields.at(at), {}); };
  return fmt::format(
      "SELECT lo_truncate64(lo_open(lo_create({0}), 131072), {1});\n"
      "COMMENT ON LARGE OBJECT {0} IS {2};\nDO {3};\n",
      fields.at(0), fields.at(1), constant(4),
      string_constant(fmt::format(kGrantLargeObject, fields[0], constant(2), constant(3), ending)));
}

}  // namespace

Result<void> write_row_statements(const rows::Table* from, const rows::Table& to,
                                  const EntryIndex& entries, const ByteSink& sink, const Job& job) {
  if (from == nullptr) {
    const RowSpeller speller(to, false, entries);
    return rows::read_pieces(
        to.pieces, [&](auto line) { return sink(speller.insertion(line)); }, job);
  }
  AlteredSource source(*from, to, job);
  const RowSpeller speller(to, !source.shape(Role::kOurs).key.empty(), entries);
  Merge all;
  rows::TableMerge edits(to.name, source, all, job.context);
  TRY(edits.plan());
  TRY(source.read(Role::kOurs, edits.extent(),
                  [&](std::string_view line) { return edits.offer(line).map([](bool) {}); }));
  TRY(edits.finish([&](Line old_line, Line line) {
    const bool goes =
        old_line && old_line != line && !(line && speller.can_update(*old_line, *line));
    return goes ? sink(speller.deletion(*old_line)) : Result<void>();
  }));
  TRY(edits.finish([&](Line old_line, Line line) {
    if (!line || old_line == line) return Result<void>();
    const bool stays = old_line && speller.can_update(*old_line, *line);
    return sink(stays ? speller.update(*old_line, *line) : speller.insertion(*line));
  }));
  if (all.conflicts.empty()) return {};
  return fail(ErrorCode::kUnsupported, "no script can change the rows of " + quote(to.name),
              all.conflicts.listed.front().reason, "leave that table out");
}

Result<void> write_large_object_statements(const rows::Snapshot& from, const rows::Snapshot& to,
                                           ScriptTarget target, const ByteSink& sink,
                                           const Job& job) {
  const auto agree = [&](std::string_view name) {
    return rows_agree(from.table(name), to.table(name));
  };
  if (agree(LargeObjects::kList) && agree(LargeObjects::kBlocks)) return {};
  auto before = TRY(sums_of_large_objects(from, job));
  auto after = TRY(sums_of_large_objects(to, job));
  for (const auto& [oid, sum] : before) {
    if (after[oid] != sum) TRY(sink("SELECT lo_unlink(" + oid + ");\n"));
  }
  const auto for_each_new = [&](std::string_view table, const auto& statement) {
    const auto write = [&](std::string_view line) {
      const rows::Fields fields = split(line, '\t');
      const std::string oid(fields.at(0));
      return before[oid] == after[oid] ? Result<void>() : sink(statement(fields));
    };
    return rows::read_pieces(to.table(table)->pieces, write, job);
  };
  TRY(for_each_new(LargeObjects::kList, [&](const rows::Fields& fields) {
    return creation_of_large_object(fields, target);
  }));
  return for_each_new(LargeObjects::kBlocks, [](const rows::Fields& fields) {
    return fmt::format("SELECT lo_put({}, {}, {});\n", fields.at(0), fields.at(1),
                       constant_of(fields.at(2), {}));
  });
}

std::string copy_statement(const rows::Table& table, const std::string& sql_name,
                           std::vector<std::string> options) {
  const auto list = [](const std::vector<std::string>& items) {
    return items.empty() ? "" : " (" + join(items, ", ") + ")";
  };
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const rows::Column& column : table.columns) columns.push_back(kDialect.quote(column.name));
  if (!table.columns.empty() && !table.columns.front().charset.empty()) {
    options.push_back("ENCODING " + kDialect.quote(table.columns.front().charset));
  }
  return fmt::format("COPY {}{} FROM STDIN{}", sql_name, list(columns), list(options));
}

Result<void> write_copy_data(const rows::Table& table, const ByteSink& sink, const Job& job) {
  for (const rows::Piece& piece : table.pieces) {
    for (const Digest& chunk : piece.chunks) {
      TRY(job.context.check());
      TRY(sink(TRY(job.store.get(chunk))));
    }
  }
  return {};
}

// An extension's table has no entry.
std::string sql_name_of(const std::string& name, const EntryIndex& entries) {
  if (const Item* item = entries.relation(name)) {
    return qualified_name(item->entry.schema, item->entry.tag);
  }
  const std::string schema = schema_in(name);
  const std::string bare = name.substr(display_name(schema, "").size());
  return qualified_name(schema,
                        bare.starts_with('"') ? sql::tokenize(bare, kDialect)[0].spelled() : bare);
}

}  // namespace agents::engines::postgres
