#pragma once

#include <string>

#include "handlers/container/mounts.hpp"
#include "handlers/container/place.hpp"

// Single files in a running container. Paths are absolute and normal.
namespace agents::handlers::container {

// What the user typed, which starts at `base` if it is relative.
Result<std::string> path_from(std::string_view typed, std::string_view base = "/");
// These fail on the text alone: if no file is named, or nothing but the root.
Result<void> check_names_a_file(std::string_view typed);
Result<void> check_names_a_child(std::string_view typed);

// Sorted. A file is its own only child.
Result<Words> list_folder(const Shell& shell, const std::string& path, const Context& context);
// Adds what `stat` says of the children of `path`. Where that fails, they stay as they are.
void add_details(const Shell& shell, const std::string& path, std::vector<Child>& children,
                 const Context& context);

[[nodiscard]] WriteResult written_to(const std::string& path, std::uint64_t size);
[[nodiscard]] DeleteResult removal_of(const std::string& path, bool existed);
[[nodiscard]] Failure not_covered(const std::string& path, const std::string& why);

class Files {
 public:
  // `worker` reads and changes files, and `scout` finds out where paths lead. The configuration
  // must outlive the object.
  Files(Shell worker, Shell scout, Inspection container, const HandlerConfig& config)
      : worker_(std::move(worker)),
        scout_(std::move(scout)),
        container_(std::move(container)),
        config_(config) {}

  Result<Place> locate(const std::string& path, const Context& context) const;
  [[nodiscard]] Mounts mounts_at(const Place& place) const;

  // Each fails if the operation is not allowed there.
  Result<void> check_readable(const std::string& path, const Context& context) const;
  Result<Place> to_write(const std::string& path, const Context& context) const;
  Result<Place> to_remove(const std::string& path, const Context& context) const;

  // The patterns of hidden paths start at `root`.
  Result<void> read(const std::string& path, const ByteSink& sink, const Context& context,
                    const fs::path& root = "/") const;
  // Keeps the mode, owner, attributes and other names of the file, and creates missing folders.
  Result<WriteResult> write(const Place& place, const ByteSource& source,
                            const Context& context) const;
  Result<DeleteResult> remove(const Place& place, const Context& context) const;

 private:
  Shell worker_;
  Shell scout_;
  Inspection container_;
  const HandlerConfig& config_;
};

}  // namespace agents::handlers::container
