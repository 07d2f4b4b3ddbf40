# Without the library there is no shell, and the tests that need it fail.
if(EXISTS "${AGENTS_DUCKDB_LIBRARY}")
  add_executable(duckdb_shell shell.cpp)
  agents_enable_warnings(duckdb_shell)
  target_link_libraries(duckdb_shell PRIVATE "${AGENTS_DUCKDB_LIBRARY}")
  # It stands for DuckDB's own client. A sanitizer would judge only DuckDB, blind to its atomics.
  target_compile_options(duckdb_shell PRIVATE -fno-sanitize=all)
  target_link_options(duckdb_shell PRIVATE -fno-sanitize=all)
  add_dependencies(agents_tests duckdb_shell)
else()
  message(WARNING "${AGENTS_DUCKDB_LIBRARY} is missing, so the DuckDB tests will fail")
endif()
