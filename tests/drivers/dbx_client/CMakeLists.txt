find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(unittest "${Python3_EXECUTABLE}" -B -m unittest -v)
foreach(suite Version1 Version2 Misbehaving Sqlite Postgres Mysql)
  add_test(NAME external.${suite} COMMAND ${unittest} resource_test.${suite})
endforeach()
add_test(NAME external.Mysql9 COMMAND "${on_mysql9}" ${unittest} resource_test.Mysql)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  ENVIRONMENT "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>")
