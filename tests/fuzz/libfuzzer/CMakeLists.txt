# The build of scripts/fuzz: the library and the targets, with libFuzzer and sanitizers.
cmake_minimum_required(VERSION 3.25)
project(agents_fuzz LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_BUILD_TYPE None)
cmake_path(SET root NORMALIZE "${PROJECT_SOURCE_DIR}/../../..")

set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${checks};-fsanitize=fuzzer-no-link;-O1>"
                    -gline-tables-only)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(${checks})
add_subdirectory("${root}" agents EXCLUDE_FROM_ALL)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(fuzz_target OBJECT ../target.cpp)
target_include_directories(fuzz_target PUBLIC "${root}/src")
target_link_libraries(fuzz_target PUBLIC agents::agents fmt::fmt nlohmann_json::nlohmann_json)
target_link_options(fuzz_target PUBLIC -fsanitize=fuzzer)

file(GLOB targets RELATIVE "${root}/tests/fuzz/corpus" CONFIGURE_DEPENDS ../corpus/*)
foreach(target IN LISTS targets)
  add_executable(${target} ../${target}.cpp)
  target_link_libraries(${target} PRIVATE fuzz_target)
endforeach()
