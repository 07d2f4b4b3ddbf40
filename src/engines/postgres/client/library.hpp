#pragma once

#include <libpq-fe.h>

#include "base/os/shared_library.hpp"

namespace agents::engines::postgres {

// The functions of libpq.
struct Api : SharedLibrary {
  Api() : SharedLibrary("libpq.so.5") {}

  decltype(&PQbackendPID) backend_pid = find("PQbackendPID");
  decltype(&PQcancel) cancel = find("PQcancel");
  decltype(&PQclear) clear = find("PQclear");
  decltype(&PQcmdStatus) cmd_status = find("PQcmdStatus");
  decltype(&PQcmdTuples) cmd_tuples = find("PQcmdTuples");
  decltype(&PQconnectPoll) connect_poll = find("PQconnectPoll");
  decltype(&PQconnectStart) connect_start = find("PQconnectStart");
  decltype(&PQconnectionNeedsPassword) connection_needs_password =
      find("PQconnectionNeedsPassword");
  decltype(&PQconninfo) conninfo = find("PQconninfo");
  decltype(&PQconninfoFree) conninfo_free = find("PQconninfoFree");
  decltype(&PQconninfoParse) conninfo_parse = find("PQconninfoParse");
  decltype(&PQconsumeInput) consume_input = find("PQconsumeInput");
  decltype(&PQdb) db = find("PQdb");
  decltype(&PQenterPipelineMode) enter_pipeline_mode = find("PQenterPipelineMode");
  decltype(&PQerrorMessage) error_message = find("PQerrorMessage");
  decltype(&PQexitPipelineMode) exit_pipeline_mode = find("PQexitPipelineMode");
  decltype(&PQnfields) field_count = find("PQnfields");
  decltype(&PQfname) field_name = find("PQfname");
  decltype(&PQftype) field_type = find("PQftype");
  decltype(&PQfinish) finish = find("PQfinish");
  decltype(&PQflush) flush = find("PQflush");
  decltype(&PQfreeCancel) free_cancel = find("PQfreeCancel");
  decltype(&PQfreemem) free_memory = find("PQfreemem");
  decltype(&PQgetCancel) get_cancel = find("PQgetCancel");
  decltype(&PQgetCopyData) get_copy_data = find("PQgetCopyData");
  decltype(&PQgetisnull) get_is_null = find("PQgetisnull");
  decltype(&PQgetResult) get_result = find("PQgetResult");
  decltype(&PQgetvalue) get_value = find("PQgetvalue");
  decltype(&PQhost) host = find("PQhost");
  decltype(&PQhostaddr) hostaddr = find("PQhostaddr");
  decltype(&PQisBusy) is_busy = find("PQisBusy");
  decltype(&PQparameterStatus) parameter_status = find("PQparameterStatus");
  decltype(&PQpass) pass = find("PQpass");
  decltype(&PQpipelineSync) pipeline_sync = find("PQpipelineSync");
  decltype(&PQport) port = find("PQport");
  decltype(&PQputCopyData) put_copy_data = find("PQputCopyData");
  decltype(&PQputCopyEnd) put_copy_end = find("PQputCopyEnd");
  decltype(&PQresultErrorField) result_error_field = find("PQresultErrorField");
  decltype(&PQresultStatus) result_status = find("PQresultStatus");
  decltype(&PQntuples) row_count = find("PQntuples");
  decltype(&PQsendFlushRequest) send_flush_request = find("PQsendFlushRequest");
  decltype(&PQsendQuery) send_query = find("PQsendQuery");
  decltype(&PQsendQueryParams) send_query_params = find("PQsendQueryParams");
  decltype(&PQserverVersion) server_version = find("PQserverVersion");
  decltype(&PQsetErrorVerbosity) set_error_verbosity = find("PQsetErrorVerbosity");
  decltype(&PQsetNoticeProcessor) set_notice_processor = find("PQsetNoticeProcessor");
  decltype(&PQsetSingleRowMode) set_single_row_mode = find("PQsetSingleRowMode");
  decltype(&PQsocket) socket = find("PQsocket");
  decltype(&PQstatus) status = find("PQstatus");
  decltype(&PQtransactionStatus) transaction_status = find("PQtransactionStatus");
  decltype(&PQuser) user = find("PQuser");
};

// Call its functions only after load_library() has succeeded.
[[nodiscard]] inline const Api& pq() {
  static const Api kApi;
  return kApi;
}

inline Result<void> load_library() {
  return pq().check("PostgreSQL's client library", "libpq5");
}

}  // namespace agents::engines::postgres
