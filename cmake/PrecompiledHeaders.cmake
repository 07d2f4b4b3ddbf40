# The headers that most sources include. CMAKE_DISABLE_PRECOMPILE_HEADERS turns this off.
set(common_headers
  <algorithm> <array> <atomic> <charconv> <chrono> <filesystem> <fmt/core.h> <functional> <map>
  <memory> <mutex> <optional> <set> <span> <stop_token> <string> <thread> <agents/result.hpp>
  <unordered_map> <variant> <vector>)

target_precompile_headers(agents PRIVATE ${common_headers})
target_precompile_headers(agents_cli PRIVATE ${common_headers})
if(AGENTS_BUILD_TESTS)
  target_precompile_headers(agents_tests PRIVATE ${common_headers} <gmock/gmock.h>)
endif()
