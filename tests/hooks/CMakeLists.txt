find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

function(agents_add_hooks_test suite)
  add_test(NAME hooks.${suite} COMMAND ${ARGN} "${Python3_EXECUTABLE}" -B -m unittest -v ${suite}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set(npm "${PROJECT_SOURCE_DIR}/build/npm")
  set_tests_properties(hooks.${suite} PROPERTIES ENVIRONMENT
    "AGENTS_BIN_DIR=$<TARGET_FILE_DIR:agents_cli>;AGENTS_TEST_CLIENTS=${npm}/clients:${npm}/all-clients")
endfunction()

foreach(suite events_test manual_test settings_test)
  agents_add_hooks_test(${suite})
endforeach()

foreach(client Claude Codex Copilot Gemini OpenCode)
  agents_add_hooks_test(clients_test.${client}
    "${PROJECT_SOURCE_DIR}/scripts/only-loopback" "${with_servers}" --only postgres)
  if(NOT client MATCHES "Claude|Codex")
    set_tests_properties(hooks.clients_test.${client} PROPERTIES LABELS all-clients)
  endif()
endforeach()
