// The other program in the tests: a client of libduckdb that shares no code with the driver.
// Usage: duckdb_shell FILE [--bail] [--read-only]
// It runs its input whenever a line ends in a semicolon, and prints rows with `|` between fields.

#include <array>
#include <cstdint>
#include <iostream>
#include <set>
#include <string>

using Outcome = std::array<void*, 6>;

extern "C" {
int duckdb_create_config(void** config);
int duckdb_set_config(void* config, const char* name, const char* value);
void duckdb_destroy_config(void** config);
int duckdb_open_ext(const char* path, void** database, void* config, char** error);
int duckdb_connect(void* database, void** connection);
void duckdb_disconnect(void** connection);
void duckdb_close(void** database);
std::uint64_t duckdb_extract_statements(void* connection, const char* sql, void** statements);
const char* duckdb_extract_statements_error(void* statements);
void duckdb_destroy_extracted(void** statements);
int duckdb_prepare_extracted_statement(void* connection, void* statements, std::uint64_t index,
                                       void** prepared);
const char* duckdb_prepare_error(void* prepared);
void duckdb_destroy_prepare(void** prepared);
int duckdb_execute_prepared(void* prepared, Outcome* outcome);
const char* duckdb_result_error(Outcome* outcome);
int duckdb_result_return_type(Outcome outcome);
std::uint64_t duckdb_row_count(Outcome* outcome);
std::uint64_t duckdb_column_count(Outcome* outcome);
char* duckdb_value_varchar(Outcome* outcome, std::uint64_t column, std::uint64_t row);
void duckdb_destroy_result(Outcome* outcome);
void duckdb_free(void* memory);
}

namespace {

constexpr int kGivesRows = 3;

// True if there is no error.
bool report(const char* error) {
  if (error != nullptr) std::cerr << error << '\n';
  return error == nullptr;
}

void print(Outcome& outcome) {
  for (std::uint64_t row = 0; row < duckdb_row_count(&outcome); ++row) {
    for (std::uint64_t column = 0; column < duckdb_column_count(&outcome); ++column) {
      char* text = duckdb_value_varchar(&outcome, column, row);
      std::cout << (column == 0 ? "" : "|") << (text == nullptr ? "" : text);
      duckdb_free(text);
    }
    std::cout << '\n';
  }
  std::cout.flush();
}

bool run(void* connection, const std::string& sql) {
  void* statements = nullptr;
  const std::uint64_t count = duckdb_extract_statements(connection, sql.c_str(), &statements);
  bool fine = report(duckdb_extract_statements_error(statements));
  for (std::uint64_t i = 0; fine && i < count; ++i) {
    void* prepared = nullptr;
    duckdb_prepare_extracted_statement(connection, statements, i, &prepared);
    fine = report(duckdb_prepare_error(prepared));
    if (Outcome outcome{}; fine) {
      duckdb_execute_prepared(prepared, &outcome);
      fine = report(duckdb_result_error(&outcome));
      if (fine && duckdb_result_return_type(outcome) == kGivesRows) print(outcome);
      duckdb_destroy_result(&outcome);
    }
    duckdb_destroy_prepare(&prepared);
  }
  duckdb_destroy_extracted(&statements);
  return fine;
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 2) return 2;
  const std::set<std::string> flags(arguments + 2, arguments + count);
  void* config = nullptr;
  duckdb_create_config(&config);
  duckdb_set_config(config, "autoinstall_known_extensions", "false");
  duckdb_set_config(config, "autoload_known_extensions", "false");
  if (flags.contains("--read-only")) duckdb_set_config(config, "access_mode", "read_only");
  void* database = nullptr;
  char* error = nullptr;
  duckdb_open_ext(arguments[1], &database, config, &error);
  duckdb_destroy_config(&config);
  const bool opened = report(error);
  duckdb_free(error);
  if (!opened) return 1;
  void* connection = nullptr;
  duckdb_connect(database, &connection);

  bool fine = true;
  std::string sql;
  for (std::string line; fine && std::getline(std::cin, line);) {
    sql += line + '\n';
    if (!line.ends_with(';')) continue;
    fine = run(connection, sql) || !flags.contains("--bail");
    sql.clear();
  }
  fine = fine && run(connection, sql);
  duckdb_disconnect(&connection);
  duckdb_close(&database);
  return fine ? 0 : 1;
}
