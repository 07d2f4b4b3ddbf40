foreach(suite events_test manual_test settings_test)
  agents_add_python_test(hooks.${suite} ${suite})
endforeach()

foreach(client Claude Codex Copilot Gemini OpenCode)
  agents_add_python_test(hooks.clients_test.${client} clients_test.${client}
    "${PROJECT_SOURCE_DIR}/scripts/only-loopback" "${with_servers}" --only postgres)
  if(NOT client MATCHES "Claude|Codex")
    set_tests_properties(hooks.clients_test.${client} PROPERTIES LABELS all-clients)
  endif()
endforeach()

set(npm "${PROJECT_SOURCE_DIR}/build/npm")
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY
  ENVIRONMENT "AGENTS_TEST_CLIENTS=${npm}/clients:${npm}/all-clients")
