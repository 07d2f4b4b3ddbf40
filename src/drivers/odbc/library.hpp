#pragma once

#include <sql.h>
#include <sqlext.h>

#include "base/os/shared_library.hpp"

namespace agents::drivers::odbc {

// The functions of unixODBC's driver manager. Text passes through them as UTF-8.
struct Api : SharedLibrary {
  Api() : SharedLibrary("libodbc.so.2") {}

  decltype(&SQLAllocHandle) alloc_handle = find("SQLAllocHandle");
  decltype(&SQLCancel) cancel = find("SQLCancel");
  decltype(&SQLColAttribute) col_attribute = find("SQLColAttribute");
  decltype(&SQLColumns) columns = find("SQLColumns");
  decltype(&SQLDescribeCol) describe_col = find("SQLDescribeCol");
  decltype(&SQLDisconnect) disconnect = find("SQLDisconnect");
  decltype(&SQLDriverConnect) driver_connect = find("SQLDriverConnect");
  decltype(&SQLEndTran) end_tran = find("SQLEndTran");
  decltype(&SQLExecDirect) exec_direct = find("SQLExecDirect");
  decltype(&SQLFetch) fetch = find("SQLFetch");
  decltype(&SQLForeignKeys) foreign_keys = find("SQLForeignKeys");
  decltype(&SQLFreeHandle) free_handle = find("SQLFreeHandle");
  decltype(&SQLGetConnectAttr) get_connect_attr = find("SQLGetConnectAttr");
  decltype(&SQLGetData) get_data = find("SQLGetData");
  decltype(&SQLGetDiagRec) get_diag_rec = find("SQLGetDiagRec");
  decltype(&SQLGetInfo) get_info = find("SQLGetInfo");
  decltype(&SQLGetTypeInfo) get_type_info = find("SQLGetTypeInfo");
  decltype(&SQLNumResultCols) num_result_cols = find("SQLNumResultCols");
  decltype(&SQLPrimaryKeys) primary_keys = find("SQLPrimaryKeys");
  decltype(&SQLProcedures) procedures = find("SQLProcedures");
  decltype(&SQLRowCount) row_count = find("SQLRowCount");
  decltype(&SQLSetConnectAttr) set_connect_attr = find("SQLSetConnectAttr");
  decltype(&SQLSetEnvAttr) set_env_attr = find("SQLSetEnvAttr");
  decltype(&SQLStatistics) statistics = find("SQLStatistics");
  decltype(&SQLTables) tables = find("SQLTables");
};

// Call its functions only after load_library() has succeeded.
[[nodiscard]] inline const Api& api() {
  static const Api kApi;
  return kApi;
}

inline Result<void> load_library() {
  return api().check("unixODBC", "libodbc2");
}

}  // namespace agents::drivers::odbc
