add_library(agents STATIC)
add_library(agents::agents ALIAS agents)
agents_add_folders(agents
  base types store catalog rpc s3 remote sql rows engines drivers tree handlers workspace project)
agents_enable_warnings(agents)
# In a unit with others, their handlers of exceptions would make every program load yaml-cpp.
set_source_files_properties(types/yaml.cpp types/yaml_limits.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(agents
  PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  PRIVATE . "${SQLite3_INCLUDE_DIRS}")
# Used as headers alone, so that no command has to load it.
target_include_directories(agents SYSTEM PRIVATE "${AGENTS_TOML_INCLUDE_DIR}")
target_compile_features(agents PUBLIC cxx_std_20)
# So that the linker can leave out of a program what it does not call.
target_compile_options(agents PRIVATE -ffunction-sections -fdata-sections)
target_link_libraries(agents
  PUBLIC tl::expected Threads::Threads
  PRIVATE agents_sqlite fmt::fmt OpenSSL::Crypto PkgConfig::pugixml PkgConfig::utf8proc
          PkgConfig::xxhash PkgConfig::zstd yaml-cpp ${CMAKE_DL_LIBS}
          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Of these only the headers: each library is loaded when a resource first needs it.
target_include_directories(agents SYSTEM PRIVATE
  ${CURL_INCLUDE_DIRS} ${libarchive_INCLUDE_DIRS} ${libgit2_INCLUDE_DIRS} ${mariadb_INCLUDE_DIRS}
  ${pcre2_INCLUDE_DIRS} ${PostgreSQL_INCLUDE_DIRS} "${AGENTS_ODBC_INCLUDE_DIR}")

add_subdirectory(dbx)

add_executable(agents_cli)
agents_add_folders(agents_cli output mcp hooks web cli EXCEPT web/http)
agents_enable_warnings(agents_cli)
set_target_properties(agents_cli PROPERTIES OUTPUT_NAME agents)
target_include_directories(agents_cli PRIVATE .)
set_source_files_properties(cli/program.cpp mcp/server.cpp PROPERTIES
  COMPILE_DEFINITIONS AGENTS_VERSION="${PROJECT_VERSION}")
target_link_libraries(agents_cli PRIVATE agents::agents fmt::fmt nlohmann_json::nlohmann_json)
add_custom_command(TARGET agents_cli POST_BUILD
  COMMAND agents_cli __man-page > "${PROJECT_BINARY_DIR}/agents.1"
  BYPRODUCTS "${PROJECT_BINARY_DIR}/agents.1"
  VERBATIM)
add_subdirectory(web)
