find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
foreach(suite Mcp Dbx LanguageServer ExternalAgent TypeFile EndlessInput CostlyInput)
  add_test(NAME limits.${suite} COMMAND Python3::Interpreter -B -m unittest -v limits_test.${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(limits.${suite} PROPERTIES TIMEOUT 1800  # Sanitizers take long over 512 MiB.
    ENVIRONMENT "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>")
endforeach()
