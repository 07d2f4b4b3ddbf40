#include "handlers/container/refresh.hpp"

#include <algorithm>
#include <map>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/unicode.hpp"
#include "handlers/container/inventory.hpp"
#include "tree/content.hpp"

namespace agents::handlers::container {
namespace {

using tree::Entry;
using Kind = Entry::Kind;

// `stat` gives whole seconds.
constexpr std::int64_t kStampResolutionNs = 2'000'000'000;
// For more programs than this, the engine is asked once for their whole file system.
constexpr std::size_t kMaxSingleCopies = 8;
// Podman's `cp` moves a file for a third of the work of its `exec`. From this size on, that saves
// more than another call costs.
constexpr std::uint64_t kLargeFileSize = std::uint64_t{64} << 20U;

constexpr std::string_view kPackWithAttributes = R"(
exec tar --xattrs --xattrs-include='*' --no-recursion --no-unquote -cf - "$@")";

class Refresh {
 public:
  Refresh(const Site& site, const Coverage& coverage, const tree::Tree& previous, const Job& job)
      : site_(site), previous_(previous), job_(job), inventory_(coverage, job) {}

  Result<std::optional<Manifest>> run(Survey found) {
    // Another container's files may have the same inodes and times.
    const std::size_t salt = DigestHash()(Digest::of(site_.inspection.id));
    for (Sighting& sighting : std::exchange(found.sightings, {})) {
      sighting.entry.stamp_is_blind = sighting.entry.kind == Kind::kFile &&
                                      (site_.mounts.is_in_memory(sighting.path) ||
                                       site_.use.may_be_mapped(sighting.path, sighting.entry));
      if (sighting.entry.stamp.inode != 0) sighting.entry.stamp.inode ^= salt;
      if (!site_.abilities.is_privileged) readers_[sighting.path] = sighting.reader;
      inventory_.add(std::move(sighting));
    }
    if (inventory_.entries_in("/").empty()) return std::nullopt;
    const tree::Tree latest =
        job_.latest == nullptr ? tree::Tree()
                               : tree::load_tree(*job_.latest, job_.store).value_or(tree::Tree());
    TRY(reuse_or_want("/", previous_.top(), latest.top()));
    TRY(fetch_programs());
    TRY(fetch_large_files());
    if (!TRY(fetch_the_rest()) || !wanted_.empty()) return std::nullopt;
    return TRY(
        inventory_.save(found.began_ns, site_.abilities.has_gnu_tar ? nullptr : previous_.top()));
  }

 private:
  // An archive, and the part of the container that it is true for.
  struct Source {
    std::string top = "/";
    std::optional<std::string> mount;
    Sight sight = Sight::kNothing;
  };

  Sight sight_at(const std::string& path) const {
    if (site_.abilities.has_gnu_tar) return Sight::kAttributes;
    return site_.mounts.is_in_memory(path) ? Sight::kNothing : Sight::kCapabilities;
  }

  Result<void> reuse_or_want(const std::string& folder, const Entry* before, const Entry* latest) {
    // An earlier state only saves work, so one that cannot be read is no obstacle.
    const tree::Listing earlier = tree::load_listing(before, job_.store).value_or(tree::Listing());
    const tree::Listing newest = tree::load_listing(latest, job_.store).value_or(tree::Listing());
    const Sight sight = sight_at(folder);
    for (auto& [name, entry] : inventory_.entries_in(folder)) {
      if (!entry.is_captured()) continue;
      const std::string path = normal_path(name, folder);
      const Entry* old = tree::find_entry(earlier, name);
      const Entry* newer = tree::find_entry(newest, name);
      const bool has_attributes = shows_attributes(sight, entry);
      const bool is_known = old != nullptr && is_untouched(*old, entry) &&
                            !is_refuted(*old, newer) && (old->attributes || !has_attributes);
      if (entry.kind == Kind::kDirectory) {
        if (is_known) entry.attributes = old->attributes;
        if (!is_known && has_attributes) wanted_.insert(path);
        TRY(descend([&] { return reuse_or_want(path, old, newer); }));
      } else if (is_known) {
        entry = *old;
        job_.context.advance(entry.size);
      } else {
        wanted_.insert(path);
        if (has_attributes && sight == Sight::kCapabilities)
          programs_[site_.mounts.point_of(path)].push_back(path);
      }
    }
    return {};
  }

  bool is_untouched(const Entry& old, const Entry& now) const {
    return !old.stamp_is_blind && old.kind == now.kind && old.stamp == now.stamp &&
           old.permissions == now.permissions &&
           old.stamp.changed_ns < previous_.scanned_ns - kStampResolutionNs &&
           (old.kind != Kind::kFile ||
            (old.size == now.size && !tree::is_content_lost(old, job_.store)));
  }

  // A capture with --rehash may have found other content under the same stamp.
  static bool is_refuted(const Entry& old, const Entry* newer) {
    return newer != nullptr && old.kind == Kind::kFile && newer->stamp == old.stamp &&
           !newer->same_content(old);
  }

  // Only the engine shows their capabilities. What it fails to send stays wanted.
  Result<void> fetch_programs() {
    for (const auto& [mount, paths] : programs_) {
      const bool singly = paths.size() <= kMaxSingleCopies && std::ranges::all_of(paths, is_utf8);
      for (const std::string& path : singly ? paths : Words{mount}) {
        TRY(fetch_from_engine(path));
      }
    }
    return {};
  }

  // Only where the engine shows as much as the container's `tar` would.
  Result<void> fetch_large_files() {
    Words large;
    std::ranges::copy_if(wanted_, std::back_inserter(large), [&](const std::string& path) {
      const Entry& entry = *inventory_.find(path);
      return site_.inspection.is_podmans && entry.kind == Kind::kFile &&
             entry.size >= kLargeFileSize && sight_at(path) == Sight::kCapabilities &&
             is_utf8(path) && !inventory_.has_other_names(path);
    });
    for (const std::string& path : large) TRY(fetch_from_engine(path));
    return {};
  }

  Result<bool> fetch_from_engine(const std::string& path) {
    const auto copy = [&](const Streams& streams) {
      return site_.container.client().run(site_.archive_of(path), job_.context, streams);
    };
    return fetch(copy, {path, site_.mounts.point_of(path), Sight::kCapabilities});
  }

  Result<bool> fetch_the_rest() {
    const bool is_gnu = site_.abilities.has_gnu_tar;
    std::map<User, Words> by_reader;
    for (const std::string& path : wanted_) by_reader[readers_[path]].push_back(path);
    for (auto& [reader, paths] : by_reader) {
      const Shell shell = site_.container.as(reader);
      std::ranges::stable_partition(paths, is_utf8);
      for (const Words& batch : in_batches(is_gnu ? Words() : Words{"tar", "-cf", "-"}, paths)) {
        const auto pack = [&](const Streams& streams) {
          return is_gnu ? shell.run_script(kPackWithAttributes, batch, job_.context, streams)
                        : shell.run(batch, job_.context, streams);
        };
        if (!TRY(fetch(pack, {.sight = is_gnu ? Sight::kAttributes : Sight::kNothing})))
          return false;
      }
    }
    return true;
  }

  // False if the archive broke off.
  Result<bool> fetch(const std::function<Result<Reply>(const Streams&)>& send,
                     const Source& source) {
    bool whole = false;
    const auto drain = [&](const ByteSource& output) -> Result<void> {
      TarReader archive(output);
      while (auto member = TRY(archive.next())) {
        anchor(*member, source.top);
        TRY(take(archive, *member, source));
      }
      whole = true;
      return {};
    };
    const auto reply = send({.drain = drain});
    // Some engines print their own errors in place of the output.
    if (!reply && reply.error().code != ErrorCode::kIo) return Failure(reply.error());
    if (whole && reply && reply->status != 0 && !source.mount) {
      inventory_.note("/", "files changed while they were read, in");
    }
    return whole && reply;
  }

  Result<void> take(TarReader& archive, const TarMember& member, const Source& source) {
    const std::string base = folder_of_path(source.top);
    const std::string path = normal_path(member.path, base);
    Entry* entry = wanted_.contains(path) ? inventory_.find(path) : nullptr;
    Entry read = entry_of(member, source.sight);
    if (entry == nullptr || read.kind != entry->kind) return {};
    // An engine's archive may hold the files that a volume hides.
    if (source.mount && site_.mounts.point_of(path) != *source.mount) return {};
    if (member.type == TarMember::Type::kHardLink) {
      const std::string first = normal_path(member.link, base);
      const Entry* twin = inventory_.find(first);
      if (twin == nullptr || !twin->is_captured() || wanted_.contains(first)) return {};
    } else if (read.size != entry->size) {
      inventory_.note(path, "changed while it was read");
    }
    read.name = entry->name;
    read.stamp = entry->stamp;
    read.stamp_is_blind = entry->stamp_is_blind;
    read.permissions = entry->permissions;  // Podman's `cp` shows no owners.
    *entry = std::move(read);
    TRY(inventory_.fill(path, archive, member, base));
    wanted_.erase(path);
    return {};
  }

  const Site& site_;
  const tree::Tree& previous_;
  const Job& job_;
  Inventory inventory_;
  std::set<std::string> wanted_;
  std::map<std::string, Words> programs_;  // Wanted from the engine, by their mounts.
  std::map<std::string, User> readers_;    // By path. Root reads the others.
};

}  // namespace

Result<std::optional<Manifest>> refresh(const Site& site, const Coverage& coverage, Survey found,
                                        const tree::Tree& previous, const Job& job) {
  return Refresh(site, coverage, previous, job).run(std::move(found));
}

}  // namespace agents::handlers::container
