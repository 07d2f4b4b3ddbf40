#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "remote/storage.hpp"

// The names of a remote's objects. docs/internals/remote.md describes the format.
namespace agents::remote {

inline constexpr std::string_view kKeys = "keys/";
inline constexpr std::string_view kPacks = "packs/";
inline constexpr std::string_view kRecords = "checkpoints/";
inline constexpr std::string_view kRemovals = "removals/";
inline constexpr std::string_view kPushes = "pushes/";

inline constexpr std::size_t kNameDigits = 32;

[[nodiscard]] bool is_hex(std::string_view text, std::size_t digits);
[[nodiscard]] bool is_object_in(std::string_view folder, std::string_view name);
// Without the files of other programs.
Result<Listing> list_objects(Storage& storage, std::string_view folder, const Context& context);

// One run of push or gc. The names that it makes tell who wrote an object, and when.
class Writer {
 public:
  Writer();

  // Safe to call from several threads at once.
  [[nodiscard]] std::string new_name(std::string_view folder);

 private:
  std::string id_;
  std::atomic<std::uint32_t> names_ = 0;
};

// Both take the name of a pack or a push.
[[nodiscard]] std::string_view writer_of(std::string_view name);
[[nodiscard]] std::int64_t time_of(std::string_view name);

// One that sorts after all in `removals`, so that no listing misses both it and what it replaces.
[[nodiscard]] std::string name_after(const Listing& removals);

[[nodiscard]] Failure damaged_object(std::string_view name, std::string cause);
// The usual cause.
inline constexpr const char* kNotAuthentic = "it was changed, or put in the place of another";

}  // namespace agents::remote
