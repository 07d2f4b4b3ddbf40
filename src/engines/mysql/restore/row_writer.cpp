#include "engines/mysql/restore/row_writer.hpp"

#include <mysqld_error.h>

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/table_text.hpp"

namespace agents::engines::mysql {
namespace {

class RowWriter {
 public:
  RowWriter(const RowChannel& channel, const rows::Table& present, const rows::Table& target,
            Renewal renewal, const Job& job)
      : channel_(channel), changes_(present, target, job), renewal_(renewal), job_(job) {}

  // False if the rows that must go could not be picked out.
  Result<bool> run() {
    bool has_updates = false;
    const auto put_off = [&](const RowUpdate& update) {
      has_updates = renewal_ == Renewal::kUpdate;
      return has_updates ? Result<void>() : deleter_.add(update.before);
    };
    TRY(changes_.for_each(
        {.deleted = std::bind_front(&Deleter::add, &deleter_), .updated = put_off}));
    if (!TRY(deleter_.flush())) return false;
    if (has_updates) TRY(update());
    if (!TRY(deleter_.flush())) return false;
    TRY(insert());
    return true;
  }

 private:
  Result<void> update() {
    Updater updater(channel_, [&](std::string_view line) -> Result<void> {
      displaced_.insert(changes_.key_of(line));
      TRY(deleter_.add(line));
      TRY(deleter_.flush());  // The next row may need its values.
      return {};
    });
    const auto take = [&](const RowUpdate& update) {
      job_.context.advance(update.line.size());
      return updater.add(update);
    };
    TRY(changes_.for_each({.updated = take}));
    return updater.flush();
  }

  Result<void> insert() {
    Inserter inserter(channel_);
    const auto take = [&](std::string_view line) {
      job_.context.advance(line.size());
      return inserter.add(line);
    };
    const auto take_if_deleted = [&](const RowUpdate& update) {
      const bool is_gone =
          renewal_ != Renewal::kUpdate || displaced_.contains(changes_.key_of(update.after));
      return is_gone ? take(update.line) : Result<void>();
    };
    TRY(changes_.for_each({.updated = take_if_deleted, .inserted = take}));
    return inserter.flush();
  }

  const RowChannel& channel_;
  RowChanges changes_;
  Renewal renewal_;
  Job job_;
  Deleter deleter_{channel_};
  std::unordered_set<std::string> displaced_;  // The keys of rows that had to make way.
};

}  // namespace

std::vector<std::size_t> unique_columns(const Definition& table, const rows::Table& stored) {
  std::set<std::string> names;
  const auto add_names = [&](std::span<const sql::Token> tokens) {
    for (const sql::Token& token : tokens) names.insert(name_in(token));
  };
  const TableText text(table.text);
  // From the end: keys follow the columns, and a generated column follows those that it uses.
  for (const TableText::Element& each : std::views::reverse(text.elements())) {
    if (each.tokens[0].is_one_of("UNIQUE PRIMARY")) add_names(each.through_group(each.find("(")));
    if (each.is_column() && names.contains(name_in(each.tokens[0]))) add_names(each.tokens);
  }
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < stored.columns.size(); ++i) {
    if (names.contains(stored.columns[i].name)) places.push_back(i);
  }
  return places;
}

bool differ_in(std::span<const std::size_t> columns, const RowUpdate& update) {
  const std::vector<std::string_view> ones = split(update.before, '\t');
  const std::vector<std::string_view> others = split(update.after, '\t');
  return std::ranges::any_of(columns, [&](std::size_t i) { return ones.at(i) != others.at(i); });
}

Result<std::set<std::string>> events_between(const Definition& table, const rows::Table& present,
                                             const rows::Table& target, const Job& job) {
  const std::vector<std::size_t> unique = unique_columns(table, present);
  bool deletes = false;
  bool updates = false;
  bool inserts = false;
  std::size_t rivals = 0;  // Updates that might want each other's unique values.
  const auto note = [](bool& flag) {
    return [&flag](std::string_view /*line*/) {
      flag = true;
      return Result<void>();
    };
  };
  const auto note_update = [&](const RowUpdate& update) {
    updates = true;
    if (rivals < 2 && differ_in(unique, update)) ++rivals;
    return Result<void>();
  };
  TRY(RowChanges(present, target, job).for_each({note(deletes), note_update, note(inserts)}));
  const bool may_start_over = deletes && present.key.empty();
  if (may_start_over) TRY(check_rows(target, job));
  std::set<std::string> events;
  if (updates) events.insert("UPDATE");
  if (deletes || rivals > 1) events.insert("DELETE");
  if (inserts || rivals > 1 || may_start_over) events.insert("INSERT");
  return events;
}

Result<void> check_rows(const rows::Table& table, const Job& job) {
  return rows::read_pieces(
      table.pieces, [](std::string_view /*line*/) { return Result<void>(); }, job);
}

Result<void> write_rows(const RowChannel& channel, const rows::Table& present,
                        const rows::Table& target, Renewal renewal, const Job& job) {
  if (channel.format().table().columns.size() != target.columns.size()) {
    return fail(ErrorCode::kDamaged, "its columns are not those of the checkpoint");
  }
  if (TRY(RowWriter(channel, present, target, renewal, job).run())) return {};
  TRY(channel.run(channel.format().delete_opening() + "TRUE"));
  TRY(RowWriter(channel, {}, target, renewal, job).run());
  return {};
}

Result<void> verify_rows(Link& link, const RowFormat& format, const rows::Table& target) {
  rows::RowSum sum;
  TRY(format.scan(link, [&](std::string_view line) {
    sum.add(line);
    return Result<void>();
  }));
  if (sum == target.sum()) return {};
  return fail(ErrorCode::kDamaged, "its rows do not read back as they were written");
}

Result<void> fill_table(Link& link, const std::string& table, const rows::Table& target,
                        const Job& job) {
  const RowFormat format = TRY(RowFormat::read(link, table));
  TRY(write_rows(TRY(RowChannel::open(link, format, {})), {}, target, Renewal::kUpdate, job));
  return verify_rows(link, format, target);
}

Result<void> about_rows_of(const Definition& table, const Link& link, Result<void> written) {
  if (written) return written;
  Error& error = written.error();
  const unsigned number = link.error_number();
  if (error.code == ErrorCode::kEngine &&
      (number == ER_DUP_ENTRY || number == ER_NO_PARTITION_FOR_GIVEN_VALUE)) {
    const Conflict conflict{
        .kind = Conflict::Kind::kConstraint, .object = table.name, .reason = error.message};
    error.conflicts = std::make_shared<const Conflicts>(Conflicts{1, {conflict}, true});
  }
  return retitled(std::move(written), "cannot restore the " + table.label());
}

}  // namespace agents::engines::mysql
