set(packages "${CMAKE_CURRENT_BINARY_DIR}/packages")
add_test(NAME install.make_packages
  COMMAND "${CMAKE_CPACK_COMMAND}" --config "${PROJECT_BINARY_DIR}/CPackConfig.cmake" -B "${packages}")
add_test(NAME install.remove_packages COMMAND "${CMAKE_COMMAND}" -E rm -rf "${packages}")
set_tests_properties(install.make_packages PROPERTIES FIXTURES_SETUP packages)
set_tests_properties(install.remove_packages PROPERTIES FIXTURES_CLEANUP packages)

set(environment
  "AGENTS_BUILD_DIR=${PROJECT_BINARY_DIR}" "AGENTS_PACKAGE_DIR=${packages}"
  # Else Python may set LC_CTYPE, which is part of ccache's keys.
  PYTHONCOERCECLOCALE=0)
set(package_suites completion_test.Bash completion_test.Zsh library_test package_test.Deb
                   package_test.Tarball)
set(suites ${package_suites} docs_test package_test.CmakeInstall)

# A clone is built from the compiler cache, which only a build by scripts/setup fills for it.
if(CMAKE_CXX_COMPILER_LAUNCHER STREQUAL "ccache" AND
   PROJECT_BINARY_DIR STREQUAL "${PROJECT_SOURCE_DIR}/build")
  # Asked now, as the tests may run as another user.
  execute_process(COMMAND ccache --get-config cache_dir OUTPUT_VARIABLE compiler_cache
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  list(APPEND environment "AGENTS_COMPILER_CACHE=${compiler_cache}"
                          "AGENTS_WARNINGS_AS_ERRORS=${AGENTS_WARNINGS_AS_ERRORS}")
  list(APPEND suites clone_test)
endif()

foreach(suite IN LISTS suites)
  agents_add_python_test(install.${suite} ${suite})
  if(suite IN_LIST package_suites)
    set_tests_properties(install.${suite} PROPERTIES FIXTURES_REQUIRED packages)
  endif()
endforeach()
add_test(NAME install.reference_is_fresh
  COMMAND "${PROJECT_SOURCE_DIR}/scripts/reference" --check "$<TARGET_FILE_DIR:agents_cli>")

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS install TIMEOUT 1800)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT ${environment})
