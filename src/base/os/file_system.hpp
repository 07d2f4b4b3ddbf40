#pragma once

#include <cstdint>
#include <string>

#include "base/os/file.hpp"

// What Linux can do with files beyond POSIX.
namespace agents {

// A write through a mapping moves a file's stamp only if it finds its page clean. So this has the
// dirty pages written back. False where that cannot be done.
[[nodiscard]] bool make_writes_show(int descriptor);
[[nodiscard]] inline bool make_writes_show(const File& file) {
  return make_writes_show(file.descriptor());
}
// Only a hint: the disk starts now, which leaves less for a sync to wait for.
void start_writeback(const File& file, std::uint64_t offset, std::size_t size);
// All of the file system that holds the file.
Result<void> sync_file_system(const File& file);

// False if the file system cannot.
[[nodiscard]] bool punch_hole(const File& file, std::uint64_t offset, std::size_t size);

// A network file system refuses every lease that its server has not granted.
[[nodiscard]] bool grants_leases(int descriptor);
// Whether a program has the file open for writing. Only root and its owner can tell.
[[nodiscard]] bool is_open_for_writing(const File& folder, const std::string& name);
// The same for a file on which this process may have locks.
[[nodiscard]] bool is_database_open_for_writing(const File& folder, const std::string& name);

// A file for writing that vanishes unless it gets a name. It is not open if that cannot be had.
[[nodiscard]] File create_nameless(const File& folder, mode_t mode);
// Sets errno if it fails.
[[nodiscard]] bool give_name(const File& nameless, const File& folder, const std::string& name);

// Empty if it is not known.
[[nodiscard]] fs::path path_of_this_program();

}  // namespace agents
