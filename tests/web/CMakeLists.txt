foreach(suite access_test database_test.Postgres database_test.Sqlite folder_test looks_test
              timeline_test)
  agents_add_python_test(ui.${suite} ${suite})
  set_tests_properties(ui.${suite} PROPERTIES
    ENVIRONMENT_MODIFICATION "PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/tests/output")
endforeach()
