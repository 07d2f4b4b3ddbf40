#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/handler.hpp"
#include "base/os/child_process.hpp"
#include "base/os/landlock.hpp"

// Keeps a server to the files that it needs, with the kernel's Landlock. Filtering its answers
// would not do: a diagnostic quotes whatever file an #include names.
namespace agents::lsp {

// The system's programs and libraries, and the installation of the command that runs in `folder`.
[[nodiscard]] std::vector<fs::path> needed_to_run(const std::vector<std::string>& command,
                                                  const fs::path& folder);

// Lets `paths` be read, apart from the unreadable ones of `guarded`.
[[nodiscard]] std::vector<Grant> grant_reading(const std::vector<fs::path>& paths,
                                               const std::vector<GuardedPath>& guarded);

// Fails with kUnsupported if the kernel has no Landlock.
Result<std::unique_ptr<ChildProcess>> start_confined(ChildProcess::Options options,
                                                     const std::vector<Grant>& grants);

}  // namespace agents::lsp
