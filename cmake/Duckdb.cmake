# Nothing of DuckDB's is needed to build: its library is loaded when a resource first needs it.
set(AGENTS_DUCKDB_LIBRARY "${PROJECT_BINARY_DIR}/deps/duckdb/libduckdb.so" CACHE FILEPATH
    "DuckDB's library, which the built programs load and an installation includes")

# Where a program looks for it, from the folder above its own: see src/engines/duckdb/client.
set(AGENTS_PRIVATE_DIR lib/agents)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${AGENTS_PRIVATE_DIR}")
file(CREATE_LINK "${AGENTS_DUCKDB_LIBRARY}"
     "${PROJECT_BINARY_DIR}/${AGENTS_PRIVATE_DIR}/libduckdb.so" SYMBOLIC)
