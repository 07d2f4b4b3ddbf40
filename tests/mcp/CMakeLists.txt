# These drive the command through the official SDK clients, which scripts/test installs.
foreach(suite bounds confirmation containers data_files files hidden_paths past protocol reach sandbox steps tools wire)
  add_test(NAME mcp.${suite} COMMAND node "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.js")
endforeach()
foreach(suite endless engines hidden_columns)
  set(command node "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.js")
  add_test(NAME mcp.${suite} COMMAND ${command})
  add_test(NAME mcp.${suite}.mysql9 COMMAND "${on_mysql9}" ${command} mysql)
endforeach()
add_test(NAME mcp.kept_connection COMMAND "${with_servers}" --only postgres
  node "${CMAKE_CURRENT_SOURCE_DIR}/kept_connection_test.js")

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT
  "AGENTS_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};NODE_PATH=${PROJECT_SOURCE_DIR}/build/npm/tests/node_modules")
