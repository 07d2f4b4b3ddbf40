#pragma once

#include "tree/entry.hpp"

// Files that other programs are writing. A rename would leave those with a file that has no name.
namespace agents::tree {

// Whether the file still starts with the content that was captured of it.
Result<bool> starts_with_content(const File& file, const Entry& captured, const Job& job);

// Turns the file, open for reading and writing, from `captured` into `goal`. What was appended
// since the capture is in no checkpoint, and stays at its end.
Result<void> overwrite_in_place(const File& file, const Entry& captured, const Entry& goal,
                                const Job& job);

}  // namespace agents::tree
