# An agent joins the contract suites with a file in engines/, which engines/README.md describes.
file(GLOB engines CONFIGURE_DEPENDS engines/*.js)
foreach(file IN LISTS engines)
  cmake_path(GET file STEM engine)
  set(suites execution metadata)
  if(engine MATCHES "mysql|postgres")
    list(APPEND suites reconnect)
  endif()
  foreach(suite IN LISTS suites)
    set(command node "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.js" ${engine})
    add_test(NAME dbx.${suite}.${engine} COMMAND ${command})
    if(engine MATCHES "mysql")
      add_test(NAME dbx.${suite}.${engine}9 COMMAND "${on_mysql9}" ${command})
    endif()
  endforeach()
endforeach()

agents_add_dbx_agent(fake UNSHIPPED SOURCES fake/agent.cpp)

foreach(suite duckdb_slot engines fake host wire)
  add_test(NAME dbx.${suite} COMMAND node "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.js")
endforeach()
foreach(suite engines host)
  add_test(NAME dbx.${suite}.mysql9 COMMAND "${on_mysql9}"
    node --test-name-pattern=mysql "${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.js")
endforeach()

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT
  "AGENTS_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};NODE_PATH=${PROJECT_SOURCE_DIR}/build/npm/dbx/node_modules")
