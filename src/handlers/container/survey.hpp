#pragma once

#include <string>
#include <vector>

#include "handlers/container/container.hpp"
#include "handlers/container/processes.hpp"
#include "tree/entry.hpp"

// Asking a container what is where, without reading any file.
namespace agents::handlers::container {

// A folder with a path of this many bytes is not entered. Engines and programs work by whole
// paths, and pass over those that are longer than the kernel takes.
inline constexpr std::size_t kMaxFolderPath = 3500;

struct Sighting {
  std::string path;
  tree::Entry entry;             // Without a name, content or link target.
  bool on_other_device = false;  // A folder that was not entered.
  std::string identity;          // Of a file with several names, which all have the same.
  User reader;                   // Who can read it.
};

// What can be done in a container. One that is stopped can do nothing.
struct Abilities {
  bool has_tools = false;      // `sh`, `cat`, `tail`, `chmod` and `chown`.
  bool has_gnu_tar = false;    // No other reads and writes extended attributes.
  bool is_privileged = false;  // Root has the capabilities to handle other users' files.
};

struct Survey {
  bool complete = false;      // False if a program is missing, or something could not be examined.
  std::int64_t began_ns = 0;  // By the container's clock.
  std::string mount_table;    // Empty if it could not be read.
  Abilities abilities;
  FileUse use;
  std::vector<Sighting> sightings;  // A folder comes before what is in it.
};

// All that is at and below each of the roots, on its own file system. A root may be absent. Where
// root lacks the capabilities to enter a folder, that folder's owner looks.
Result<Survey> survey(const Container& container, const Words& roots, const Context& context);
// The same through a shell that has those capabilities.
Result<Survey> survey(const Shell& shell, const Words& roots, const Context& context);

// A time as a stamp holds it.
[[nodiscard]] std::int64_t to_nanoseconds(std::int64_t seconds);

}  // namespace agents::handlers::container
