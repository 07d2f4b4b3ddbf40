#pragma once

#include <mysql.h>

#include "base/os/shared_library.hpp"

namespace agents::engines::mysql {

// The functions of MariaDB Connector/C.
struct Api : SharedLibrary {
  Api() : SharedLibrary("libmariadb.so.3") {}

  decltype(&mysql_affected_rows) affected_rows = find("mysql_affected_rows");
  decltype(&mysql_close) close = find("mysql_close");
  decltype(&mysql_errno) error_number = find("mysql_errno");
  decltype(&mysql_error) error = find("mysql_error");
  decltype(&mysql_fetch_fields) fetch_fields = find("mysql_fetch_fields");
  decltype(&mysql_fetch_lengths) fetch_lengths = find("mysql_fetch_lengths");
  decltype(&mysql_fetch_row) fetch_row = find("mysql_fetch_row");
  decltype(&mysql_field_count) field_count = find("mysql_field_count");
  decltype(&mysql_free_result) free_result = find("mysql_free_result");
  decltype(&mysql_get_server_version) get_server_version = find("mysql_get_server_version");
  decltype(&mysql_get_socket) get_socket = find("mysql_get_socket");
  decltype(&mysql_get_ssl_cipher) get_ssl_cipher = find("mysql_get_ssl_cipher");
  decltype(&mysql_init) init = find("mysql_init");
  decltype(&mariadb_connection) is_mariadb = find("mariadb_connection");
  decltype(&mysql_more_results) more_results = find("mysql_more_results");
  decltype(&mysql_next_result) next_result = find("mysql_next_result");
  decltype(&mysql_num_fields) num_fields = find("mysql_num_fields");
  decltype(&mysql_options) options = find("mysql_options");
  decltype(&mysql_optionsv) optionsv = find("mysql_optionsv");
  decltype(&mysql_ping) ping = find("mysql_ping");
  decltype(&mysql_query) query = find("mysql_query");
  decltype(&mysql_read_query_result) read_query_result = find("mysql_read_query_result");
  decltype(&mysql_real_connect) real_connect = find("mysql_real_connect");
  decltype(&mysql_real_query) real_query = find("mysql_real_query");
  decltype(&mysql_send_query) send_query = find("mysql_send_query");
  decltype(&mysql_server_init) server_init = find("mysql_server_init");
  decltype(&mysql_ssl_set) ssl_set = find("mysql_ssl_set");
  decltype(&mysql_stmt_bind_result) stmt_bind_result = find("mysql_stmt_bind_result");
  decltype(&mysql_stmt_close) stmt_close = find("mysql_stmt_close");
  decltype(&mysql_stmt_errno) stmt_errno = find("mysql_stmt_errno");
  decltype(&mysql_stmt_error) stmt_error = find("mysql_stmt_error");
  decltype(&mysql_stmt_execute) stmt_execute = find("mysql_stmt_execute");
  decltype(&mysql_stmt_fetch) stmt_fetch = find("mysql_stmt_fetch");
  decltype(&mysql_stmt_fetch_column) stmt_fetch_column = find("mysql_stmt_fetch_column");
  decltype(&mariadb_stmt_fetch_fields) stmt_fetch_fields = find("mariadb_stmt_fetch_fields");
  decltype(&mysql_stmt_field_count) stmt_field_count = find("mysql_stmt_field_count");
  decltype(&mysql_stmt_init) stmt_init = find("mysql_stmt_init");
  decltype(&mysql_stmt_param_count) stmt_param_count = find("mysql_stmt_param_count");
  decltype(&mysql_stmt_prepare) stmt_prepare = find("mysql_stmt_prepare");
  decltype(&mysql_thread_id) thread_id = find("mysql_thread_id");
  decltype(&mysql_use_result) use_result = find("mysql_use_result");
  decltype(&mysql_warning_count) warning_count = find("mysql_warning_count");

  // Called after each read (direction 0) and each write of any connection.
  using TrafficHook = void (*)(int direction, MYSQL*, const unsigned char* bytes, size_t size);
  int (*watch_traffic)(my_bool on, TrafficHook) = find("ma_pvio_register_callback");
};

// Call its functions only after load_library() has succeeded.
[[nodiscard]] inline const Api& api() {
  static const Api kApi;
  return kApi;
}

inline Result<void> load_library() {
  return api().check("MariaDB's client library", "libmariadb3");
}

}  // namespace agents::engines::mysql
