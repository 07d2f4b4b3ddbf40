find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(suite option_test page_test.Bounds page_test.Content page_test.Looks
              page_test.Safety)
  add_test(NAME review.${suite} COMMAND Python3::Interpreter -B -m unittest -v ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(review.${suite} PROPERTIES
    ENVIRONMENT "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>")
endforeach()
