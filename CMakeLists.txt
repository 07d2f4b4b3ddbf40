cmake_minimum_required(VERSION 3.25)
project(agents VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Checkpoint, diff and roll back databases and files")

option(AGENTS_BUILD_TESTS "Build the tests and the examples" OFF)
# With the compiler that CI uses there is no warning, so the tests can share the demo's objects.
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND
   CMAKE_CXX_COMPILER_VERSION VERSION_EQUAL 12.2)
  set(is_known_compiler ON)
endif()
option(AGENTS_WARNINGS_AS_ERRORS "Treat the compiler's warnings as errors" ${is_known_compiler})
option(AGENTS_UNITY_BUILD "Compile several sources as one unit" ON)
set(AGENTS_SQLITE_SOURCE_DIR "" CACHE PATH
    "A folder with SQLite's amalgamation (sqlite3.c). If empty, the pinned one is downloaded")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

include(cmake/Warnings.cmake)
include(cmake/Sources.cmake)
include(cmake/Dependencies.cmake)
include(cmake/DbxAgent.cmake)
include(cmake/Duckdb.cmake)
include(cmake/Sqlite.cmake)

add_subdirectory(src)
add_subdirectory(packaging)

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
  include(cmake/Packages.cmake)
endif()

if(AGENTS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()

include(cmake/PrecompiledHeaders.cmake)
