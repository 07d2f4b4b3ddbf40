#pragma once

#include <map>
#include <string>

#include "handlers/container/coverage.hpp"
#include "handlers/container/tar.hpp"
#include "tree/capture/omissions.hpp"

namespace agents::handlers::container {

// The extended attribute that gives a program its capabilities.
inline constexpr const char* kCapabilityAttribute = "security.capability";

// What an archive tells of extended attributes. BusyBox writes none, every engine the capabilities,
// and GNU's `tar` all.
enum class Sight { kNothing, kCapabilities, kAttributes };

[[nodiscard]] bool is_program(const tree::Entry& entry);
[[nodiscard]] bool shows_attributes(Sight sight, const tree::Entry& entry);
// Without a name or content.
[[nodiscard]] tree::Entry entry_of(const TarMember& member, Sight sight);

// Podman's archive of a volume has absolute paths, which start at the volume. This puts `top`, the
// path that was asked for, before them.
void anchor(TarMember& member, const std::string& top);

// A tree while it is being found. Paths are absolute.
class Inventory {
 public:
  Inventory(const Coverage& coverage, const Job& job) : coverage_(coverage), job_(job) {
    folders_["/"];
  }

  // Null if it is not captured, or lies in a folder that is not.
  tree::Entry* add(Sighting sighting);
  // Takes back what has been added at and below the path.
  void leave_out(const std::string& path, const std::string& why);
  // Gives the entry at `path` the member's content. The archive's paths start at `base`.
  Result<void> fill(const std::string& path, TarReader& archive, const TarMember& member,
                    const std::string& base);
  void note(const std::string& path, const std::string& reason) { omissions_.add(path, reason); }

  [[nodiscard]] bool has_other_names(const std::string& path) const {
    return identities_.contains(path);
  }
  [[nodiscard]] tree::Entry* find(const std::string& path);
  [[nodiscard]] std::map<std::string, tree::Entry>& entries_in(const std::string& folder) {
    return folders_[folder];
  }

  // `last_seen`, unless it is null, is the root of an earlier tree. It supplies the attributes that
  // were out of sight.
  Result<Manifest> save(std::int64_t scanned_ns, const tree::Entry* last_seen);

 private:
  Result<void> save_folder(const std::string& path, tree::Entry& folder,
                           const tree::Entry* last_seen);

  const Coverage& coverage_;
  const Job& job_;
  std::map<std::string, std::map<std::string, tree::Entry>> folders_;  // By path, then by name.
  std::map<std::string, std::string> identities_;  // Of files with several names, by path.
  std::map<std::string, Words> names_;             // Those that were saved, by identity.
  tree::Omissions omissions_;
};

// Stores a file from a stream, which `read` must fill each buffer from. Sets its link and state.
Result<void> store_content(const std::function<Result<void>(std::span<char>)>& read,
                           tree::Entry& file, const Job& job);

}  // namespace agents::handlers::container
