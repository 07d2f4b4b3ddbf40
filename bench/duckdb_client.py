"""Runs SQL on a DuckDB file with DuckDB's own library, since Debian has no shell for it.

Usage: duckdb_client.py FILE SQL
It prints the first value of the result.
"""

import ctypes
import os
import sys


def run(path: str, sql: str) -> None:
    library = ctypes.CDLL(os.environ["AGENTS_DUCKDB_LIBRARY"])
    library.duckdb_result_error.restype = ctypes.c_char_p
    database, connection = ctypes.c_void_p(), ctypes.c_void_p()
    result = (ctypes.c_void_p * 6)()
    if (library.duckdb_open(path.encode(), ctypes.byref(database)) != 0
            or library.duckdb_connect(database, ctypes.byref(connection)) != 0):
        raise SystemExit(f"cannot open {path}")
    if library.duckdb_query(connection, sql.encode(), result) != 0:
        raise SystemExit(library.duckdb_result_error(result).decode())
    library.duckdb_value_varchar.restype = ctypes.c_char_p
    first = ctypes.c_uint64(0)
    print((library.duckdb_value_varchar(result, first, first) or b"").decode())
    library.duckdb_destroy_result(result)
    library.duckdb_disconnect(ctypes.byref(connection))
    library.duckdb_close(ctypes.byref(database))


if __name__ == "__main__":
    run(*sys.argv[1:])
