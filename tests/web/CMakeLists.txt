find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

set(environment "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>"
                "PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/output")
foreach(suite access_test database_test.Postgres database_test.Sqlite folder_test looks_test
              timeline_test)
  add_test(NAME ui.${suite} COMMAND Python3::Interpreter -B -m unittest -v ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(ui.${suite} PROPERTIES ENVIRONMENT "${environment}")
endforeach()
