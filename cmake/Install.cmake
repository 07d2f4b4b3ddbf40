# What `cmake --install` copies. Nothing in it names the prefix, so the result can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(private_dir "${CMAKE_INSTALL_BINDIR}/../${AGENTS_PRIVATE_DIR}")
cmake_path(NORMAL_PATH private_dir)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/agents")

# The programs.
get_target_property(shipped_agents dbx_agents MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS agents_cli ${shipped_agents})
install(TARGETS agents_http DESTINATION "${private_dir}")
if(EXISTS "${AGENTS_DUCKDB_LIBRARY}")
  file(REAL_PATH "${AGENTS_DUCKDB_LIBRARY}" duckdb_file)
  install(FILES "${duckdb_file}" DESTINATION "${private_dir}" RENAME libduckdb.so)
endif()

# The library.
set_target_properties(agents_sqlite PROPERTIES EXPORT_NAME sqlite)
install(TARGETS agents agents_sqlite EXPORT agents INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/agents TYPE INCLUDE)
install(EXPORT agents NAMESPACE agents:: FILE agents-targets.cmake DESTINATION "${package_dir}")
configure_package_config_file(cmake/agents-config.cmake.in packaging/agents-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS private_dir NO_CHECK_REQUIRED_COMPONENTS_MACRO
  NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(packaging/agents-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/packaging/agents-config.cmake"
              "${PROJECT_BINARY_DIR}/packaging/agents-config-version.cmake"
        DESTINATION "${package_dir}")

# The manual.
install(FILES "${PROJECT_BINARY_DIR}/agents.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES packaging/completions/agents.bash
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME agents)
install(FILES packaging/completions/_agents DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions")
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE README.md packaging/NOTICES TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY examples/library examples/shop DESTINATION "${CMAKE_INSTALL_DOCDIR}/examples")
install(PROGRAMS examples/story.sh DESTINATION "${CMAKE_INSTALL_DOCDIR}/examples")
