#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/cloneable.hpp"
#include "base/os/file.hpp"
#include "handlers/s3/snapshot.hpp"

// What users do by path. A path is a key, taken literally. Where no object has that key, or with a
// slash at its end, it is the folder of all keys that go on from there.
namespace agents::s3 {

Result<void> read_object(Client& client, std::string_view path, const ByteSink& sink,
                         const Context& context);
// A folder's name ends in a slash.
Result<std::vector<Child>> list_folder(Client& client, std::string_view path,
                                       const Context& context);
// An object that is replaced keeps its metadata, extras and tags.
Result<WriteResult> write_object(Client& client, std::string_view path, const ByteSource& source,
                                 const fs::path& scratch, const Context& context);
Result<DeleteResult> remove_objects(Client& client, std::string_view path, const Context& context);

// Says what the change would do. It fetches only the objects at its path, and writes none.
Result<ResourceChanges> dry_run_change(Client& client, const Change& change,
                                       const Objects& previous, const fs::path& scratch,
                                       const DiffLimits& limits, const Job& job);

// Links to the captured content at the path.
[[nodiscard]] Node content_at(const Objects& objects, std::string_view path);
// The objects at the path. Fails if a capture leaves one of them out.
Result<Objects> check_captured(Client& client, std::string_view path, const Scope& scope);
// Fails if the path holds an object that is not as it was `seen`.
Result<void> check_as_seen(Client& client, std::string_view path, const Objects& seen,
                           const Context& context);

}  // namespace agents::s3
