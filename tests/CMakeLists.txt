find_package(GTest REQUIRED)
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_executable(agents_tests)
agents_add_folders(agents_tests . EXCEPT dbx/ engines/duckdb/shell.cpp fuzz/)
agents_enable_warnings(agents_tests)
# Unoptimised, they compile in half the time.
target_compile_options(agents_tests PRIVATE -O0)
set_source_files_properties(support/folders.cpp PROPERTIES COMPILE_DEFINITIONS
  "AGENTS_BIN_DIR=\"${CMAKE_RUNTIME_OUTPUT_DIRECTORY}\";AGENTS_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_include_directories(agents_tests PRIVATE . "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(agents_tests
  PRIVATE agents::agents GTest::gmock_main fmt::fmt nlohmann_json::nlohmann_json)

# Runs the tests that match a filter through a wrapper, in some shards that can run side by side.
function(agents_add_wrapped_tests name filter shards)
  foreach(shard RANGE 1 ${shards})
    math(EXPR index "${shard} - 1")
    add_test(NAME ${name}.${shard} COMMAND ${ARGN} $<TARGET_FILE:agents_tests> --gtest_filter=${filter})
    set_tests_properties(${name}.${shard} PROPERTIES TIMEOUT 1800 FAIL_REGULAR_EXPRESSION "Running 0 tests"
      ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${index}")
  endforeach()
endfunction()

# Runs a module or class of the current folder with unittest, through any wrapper that follows.
function(agents_add_python_test name suite)
  add_test(NAME ${name} COMMAND ${ARGN} "${Python3_EXECUTABLE}" -B -m unittest -v ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT
    "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>;PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support")
endfunction()

set(with_servers "${PROJECT_SOURCE_DIR}/scripts/with-servers")
set(on_mysql9 "${PROJECT_SOURCE_DIR}/scripts/on-mysql9")

add_dependencies(agents_tests agents_cli)
add_subdirectory(engines/duckdb)
add_subdirectory(faults)
add_subdirectory(input)
add_subdirectory(engines/mysql)
add_subdirectory(engines/postgres)
gtest_discover_tests(agents_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
  TEST_FILTER "-Faults/ServerDeath.*:*OwnServer*")

add_subdirectory(compatibility)
add_subdirectory(dbx)
add_subdirectory(drivers/dbx_client)
add_subdirectory(fuzz)
add_subdirectory(hooks)
add_subdirectory(install)
add_subdirectory(mcp)
add_subdirectory(packaging)
add_subdirectory(output)
add_subdirectory(upkeep)
add_subdirectory(web)
add_subdirectory(project)
add_test(NAME demo COMMAND "${PROJECT_SOURCE_DIR}/examples/story.sh" "$<TARGET_FILE_DIR:agents_cli>")
add_test(NAME library_example COMMAND guarded_change)
