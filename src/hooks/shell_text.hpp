#pragma once

#include <string>
#include <string_view>

// What the text of a shell command shows without a shell.
namespace agents::hooks {

// Whether it runs `agents` once and nothing else: no second command, expansion or redirection.
[[nodiscard]] bool is_plain_agents_call(std::string_view command);

// With "…" for each here-document that is written to a file. One that a program is to run, such as
// SQL, stays.
[[nodiscard]] std::string without_file_content(std::string_view command);

}  // namespace agents::hooks
