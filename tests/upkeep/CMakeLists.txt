find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(suite every_file_test growth_test keep_test packs_test read_only_test repair_test
              status_test)
  add_test(NAME upkeep.${suite} COMMAND Python3::Interpreter -B -m unittest -v ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(upkeep.${suite} PROPERTIES
    ENVIRONMENT "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>")
endforeach()
