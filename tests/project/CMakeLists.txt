# Debian's own Python has Django and the validator of JSON Schemas.
foreach(suite layouts_test init_test consent_test file_test env_file_test names_test)
  add_test(NAME project.${suite} COMMAND /usr/bin/python3 -B -m unittest -v ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(project.${suite} PROPERTIES
    ENVIRONMENT "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>")
endforeach()

add_test(NAME project.remotes_guide_on_s3
  COMMAND /usr/bin/python3 -B -m unittest -v remotes_guide_test
  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(project.remotes_guide_on_s3 PROPERTIES
  ENVIRONMENT "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>")
