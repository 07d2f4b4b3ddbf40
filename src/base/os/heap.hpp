#pragma once

namespace agents {

// For a process that makes texts of some megabytes over and over: it keeps a little freed memory,
// which the kernel would otherwise have to clear and map again each time.
void keep_freed_memory();

}  // namespace agents
