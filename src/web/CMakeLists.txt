# cpp-httplib would bring TLS, zlib and Brotli into the start of every command. So the one source
# that uses it is a module, which `agents ui` loads.
add_library(agents_http MODULE http/listener.cpp)
agents_enable_warnings(agents_http)
target_include_directories(agents_http PRIVATE ..)
target_link_libraries(agents_http PRIVATE PkgConfig::httplib Threads::Threads)
set_target_properties(agents_http PROPERTIES
  OUTPUT_NAME agents-http
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${AGENTS_PRIVATE_DIR}")
add_dependencies(agents_cli agents_http)

# The browser's files become strings in the program.
foreach(kind css js svg)
  file(READ assets/app.${kind} ${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS assets/app.${kind})
endforeach()
configure_file(assets/assets.cpp.in assets.cpp @ONLY)
target_sources(agents_cli PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/assets.cpp")
set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/assets.cpp" TARGET_DIRECTORY agents_cli
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
