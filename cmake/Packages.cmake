# A .deb and a tarball of the installation. scripts/package makes both.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME "agents-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The agents authors" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION
    "Give an AI agent your real databases and files, see exactly what it changed,
and take it back. This package has the command, its MCP server, the agents
for DBX and the C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake")

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at first use, so no program names them.
string(REGEX MATCH "^[0-9]+\\.[0-9]+" libgit2_series "${libgit2_VERSION}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "libarchive13, libgit2-${libgit2_series}, libmariadb3, libpcre2-8-0, libpq5")
# Loaded or run only for S3, ODBC and PostgreSQL.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, libcurl4, libodbc2, postgresql-client")
# For completion, and for a program that links the library.
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS
  bash-completion libexpected-dev libfmt-dev libpugixml-dev libssl-dev
  libutf8proc-dev libxxhash-dev libyaml-cpp-dev libzstd-dev pkg-config)

include(CPack)
