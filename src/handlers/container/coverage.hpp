#pragma once

#include <optional>
#include <string>

#include "handlers/container/mounts.hpp"
#include "handlers/container/survey.hpp"
#include "tree/filter.hpp"

namespace agents::handlers::container {

// Why a path is not covered. Checkpoints store these words, and a restore goes by them.
inline constexpr const char* kProvided = "the engine provides it";
inline constexpr const char* kPathTooLong = "its path is too long";
inline constexpr const char* kUnreadableTmpfs =
    "it is a tmpfs, which only `tar` in the running container can read";

// Such words as a reason in Omissions.
[[nodiscard]] inline std::string gap_reason(const std::string& why) {
  return "not covered (" + why + ")";
}

// Which paths of a container a checkpoint holds.
class Coverage {
 public:
  struct Gap {
    std::string why;
    bool is_expected = false;  // The user asked for it, or every container has it.
    std::string_view fix;
  };

  // `volumes` are the mounts that are covered.
  Coverage(Mounts mounts, Words volumes, const Scope& scope)
      : mounts_(std::move(mounts)), volumes_(std::move(volumes)), filter_(scope) {}

  // Nothing if it is covered. Judges the path alone, not the folders above it.
  [[nodiscard]] std::optional<Gap> gap_at(const Sighting& sighting) const;

  // Fails if replacing or removing `path` would destroy something that is not covered. `inside` is
  // what is at and below it.
  Result<void> check(const std::string& path, const std::vector<Sighting>& inside) const;

 private:
  Mounts mounts_;
  Words volumes_;
  tree::Filter filter_;
};

}  // namespace agents::handlers::container
