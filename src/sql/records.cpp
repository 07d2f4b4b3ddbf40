#include "sql/records.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::sql {

Record to_record(const Row& row) {
  Record record;
  record.reserve(row.size());
  for (const Value& value : row) {
    record.push_back(std::holds_alternative<Null>(value) ? "" : to_text(value));
  }
  return record;
}

Result<Records> read_records(Connection& connection, std::string_view query) {
  const std::unique_ptr<Cursor> cursor = TRY(connection.execute(query, Intent::kWrite));
  Records records;
  for (Row row; TRY(cursor->next(row));) records.push_back(to_record(row));
  return records;
}

std::string first_field(const Records& records) {
  return records.empty() ? "" : records.front().front();
}

std::vector<std::string> first_column(const Records& records) {
  std::vector<std::string> fields;
  fields.reserve(records.size());
  for (const Record& record : records) fields.push_back(record.front());
  return fields;
}

std::vector<meta::Object> as_objects(const Records& records) {
  std::vector<meta::Object> objects;
  objects.reserve(records.size());
  for (const Record& row : records) objects.push_back({row[0], row[1], row[2], row[3]});
  return objects;
}

bool is_true(std::string_view field) {
  return field == "t" || parse_boolean(field).value_or(false);
}

}  // namespace agents::sql
