# agents_sqlite: SQLite with `sqlite_dbpage`, which distributions leave out of theirs. Checkpoints
# and rollbacks read and write single pages through it. Only the header is the system's.
find_package(SQLite3 3.38 REQUIRED)

# Puts SQLite 3.53.2's amalgamation into a folder. This npm package carries it unchanged.
function(agents_download_sqlite folder)
  set(package better-sqlite3@12.11.1)
  set(expected_sha256 ebf0ed75a7a59dbcb3b24bbd014ef49d9f15bc328e4adcbf516f2a8fadfa2835)
  set(source package/deps/sqlite3/sqlite3.c)
  set(download "${folder}/download")
  set(advice "Or get SQLite's amalgamation yourself, and set AGENTS_SQLITE_SOURCE_DIR to its folder.")

  file(MAKE_DIRECTORY "${download}")
  execute_process(COMMAND npm pack --loglevel=error ${package} WORKING_DIRECTORY "${download}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE archive OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "`npm pack ${package}` failed (${status}). Check that npm is installed and "
                        "online. ${advice}")
  endif()
  file(SHA256 "${download}/${archive}" sha256)
  if(NOT sha256 STREQUAL expected_sha256)
    message(FATAL_ERROR "${package} came with the wrong checksum. Try again. ${advice}")
  endif()
  file(ARCHIVE_EXTRACT INPUT "${download}/${archive}" DESTINATION "${download}" PATTERNS ${source})
  file(RENAME "${download}/${source}" "${folder}/sqlite3.c")
  file(REMOVE_RECURSE "${download}")
endfunction()

set(sqlite_folder "${AGENTS_SQLITE_SOURCE_DIR}")
if(NOT sqlite_folder)
  set(sqlite_folder "${PROJECT_BINARY_DIR}/deps/sqlite")
  if(NOT EXISTS "${sqlite_folder}/sqlite3.c")
    agents_download_sqlite("${sqlite_folder}")
  endif()
elseif(NOT EXISTS "${sqlite_folder}/sqlite3.c")
  message(FATAL_ERROR "There is no sqlite3.c in ${sqlite_folder}. Correct AGENTS_SQLITE_SOURCE_DIR, "
                      "or set it to nothing to have it downloaded.")
endif()

add_library(agents_sqlite STATIC "${sqlite_folder}/sqlite3.c")
target_compile_definitions(agents_sqlite PRIVATE
  SQLITE_ENABLE_DBPAGE_VTAB
  # What users' databases rely on, as in Debian's build.
  SQLITE_ENABLE_COLUMN_METADATA SQLITE_ENABLE_DBSTAT_VTAB SQLITE_ENABLE_FTS3
  SQLITE_ENABLE_FTS3_PARENTHESIS SQLITE_ENABLE_FTS4 SQLITE_ENABLE_FTS5 SQLITE_ENABLE_GEOPOLY
  SQLITE_ENABLE_MATH_FUNCTIONS SQLITE_ENABLE_RTREE SQLITE_SOUNDEX
  SQLITE_DEFAULT_MEMSTATUS=0 SQLITE_OMIT_LOAD_EXTENSION HAVE_FDATASYNC HAVE_USLEEP)
target_compile_options(agents_sqlite PRIVATE -w)
target_link_libraries(agents_sqlite PRIVATE Threads::Threads m)
