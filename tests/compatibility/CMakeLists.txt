# A fixture for each format that was ever released. None is changed or removed.
foreach(fixture format-1 format-2)
  add_test(NAME compatibility.${fixture}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-fixture" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                   "${CMAKE_CURRENT_SOURCE_DIR}/${fixture}.tar.zst")
  set_tests_properties(compatibility.${fixture} PROPERTIES RESOURCE_LOCK fixture)
endforeach()

add_test(NAME compatibility.repair
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-repair" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
                 "${CMAKE_CURRENT_SOURCE_DIR}/format-1.tar.zst")
set_tests_properties(compatibility.repair PROPERTIES RESOURCE_LOCK fixture)
