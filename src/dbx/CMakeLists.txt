add_library(agents_dbx STATIC)
agents_add_folders(agents_dbx . EXCEPT agents/)
agents_enable_warnings(agents_dbx)
target_compile_options(agents_dbx PRIVATE -ffunction-sections -fdata-sections)
target_include_directories(agents_dbx PRIVATE ..)
set_source_files_properties(agent.cpp PROPERTIES
  COMPILE_DEFINITIONS AGENTS_VERSION="${PROJECT_VERSION}")
target_link_libraries(agents_dbx
  PUBLIC agents::agents
  PRIVATE fmt::fmt nlohmann_json::nlohmann_json)

foreach(engine duckdb mysql odbc postgres sqlite)
  agents_add_dbx_agent(${engine} SOURCES agents/${engine}.cpp)
endforeach()
