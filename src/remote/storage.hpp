#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "agents/context.hpp"
#include "agents/handler.hpp"

namespace agents::remote {

// The sizes of objects, by name.
using Listing = std::map<std::string, std::uint64_t, std::less<>>;

// Where a remote's objects lie. A name is "FOLDER/FILE". What one machine has put or removed shows
// in the next listing of every other. Safe to use from several threads at once.
class Storage {
 public:
  virtual ~Storage() = default;

  // Identifies the place, and holds no credential.
  [[nodiscard]] virtual std::string location() const = 0;

  // `folder` ends in a slash.
  virtual Result<Listing> list(std::string_view folder, const Context& context) = 0;
  // Fewer bytes if the object ends first, and nothing if it is absent.
  virtual Result<std::optional<std::string>> get(const std::string& name, std::uint64_t offset,
                                                 std::size_t size, const Context& context) = 0;
  // All or nothing, and durable once it returns.
  virtual Result<void> put(const std::string& name, std::string_view bytes,
                           const Context& context) = 0;
  // Succeeds if it is absent.
  virtual Result<void> remove(const std::string& name, const Context& context) = 0;
};

// Neither touches the place. The folder is created by the first put.
[[nodiscard]] std::unique_ptr<Storage> folder_storage(std::filesystem::path root);
// With the fields of the type cloud.s3.
Result<std::unique_ptr<Storage>> bucket_storage(const Settings& fields);

}  // namespace agents::remote
