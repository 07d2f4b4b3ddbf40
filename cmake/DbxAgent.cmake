# Builds everything that agents_add_dbx_agent() has declared.
add_custom_target(dbx_agents)

file(READ "${PROJECT_SOURCE_DIR}/versions.json" AGENTS_DBX_VERSIONS)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS versions.json)

# Other linkers make a program depend on a library that only its unused code calls.
find_program(AGENTS_LLD ld.lld)

# Declares the program dbx-agent-NAME, whose `main` calls dbx::run().
#
#   agents_add_dbx_agent(NAME SOURCES FILE... [LIBRARIES TARGET...] [UNSHIPPED])
#
# The linker takes from the library only what the program uses, so an agent loads no other engine's
# client. An UNSHIPPED one, such as a test's or an example's, is no part of `dbx_agents`; any
# other gets its entry in versions.json as DBX_AGENT_VERSION.
function(agents_add_dbx_agent name)
  cmake_parse_arguments(PARSE_ARGV 1 agent "UNSHIPPED" "" "SOURCES;LIBRARIES")
  set(target dbx-agent-${name})
  add_executable(${target} ${agent_SOURCES})
  agents_enable_warnings(${target})
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${target} PRIVATE agents_dbx fmt::fmt ${agent_LIBRARIES})
  target_link_options(${target} PRIVATE LINKER:--gc-sections,--as-needed
                      $<$<BOOL:${AGENTS_LLD}>:-fuse-ld=lld>)
  if(NOT agent_UNSHIPPED)
    string(JSON version GET "${AGENTS_DBX_VERSIONS}" ${name})
    target_compile_definitions(${target} PRIVATE DBX_AGENT_VERSION="${version}")
    add_dependencies(dbx_agents ${target})
  endif()
endfunction()
