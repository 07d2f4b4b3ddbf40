# Adds the C++ sources of some folders, and of those below them, to a target.
#
#   agents_add_folders(TARGET FOLDER... [EXCEPT PREFIX...])
#
# A unity build compiles up to ten sources of one folder as one unit, which takes a third of the
# time. So a name in an unnamed namespace must be unique in its folder.
function(agents_add_folders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" EXCEPT)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM sources REPLACE "^\\./" "")
  foreach(prefix IN LISTS arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^${prefix}")
  endforeach()
  target_sources(${target} PRIVATE ${sources})

  set_target_properties(${target} PROPERTIES UNITY_BUILD ${AGENTS_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" folder)
    list(LENGTH ${folder} earlier)
    list(APPEND ${folder} ${source})
    math(EXPR unit "${earlier} / 10")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder}_${unit})
  endforeach()
endfunction()
