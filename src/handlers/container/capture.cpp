#include "handlers/container/capture.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "handlers/container/inventory.hpp"
#include "handlers/container/refresh.hpp"

namespace agents::handlers::container {
namespace {

// Reads everything. Only a tmpfs takes a program in the container.
class Export {
 public:
  Export(const Site& site, const Words& volumes, const Coverage& coverage, const Job& job)
      : site_(site), job_(job), inventory_(coverage, job) {
    std::ranges::copy_if(volumes, std::back_inserter(volumes_), [&](const std::string& path) {
      return site.mounts.points().contains(path);
    });
  }

  Result<Manifest> run(const tree::Tree& previous) {
    TRY(read_through_engine("/"));
    Words on_disk;
    for (const std::string& volume : volumes_) {
      if (!site_.mounts.is_in_memory(volume)) {
        TRY(read_through_engine(volume));
        on_disk.push_back(volume);
      } else if (!TRY(read_from_inside(volume))) {
        inventory_.leave_out(volume, kUnreadableTmpfs);
      }
    }
    if (site_.inspection.is_podmans && !on_disk.empty()) TRY(find_owners(on_disk));
    return inventory_.save(0, previous.top());
  }

 private:
  Result<void> read_through_engine(const std::string& top) {
    const Reply reply =
        TRY(site_.container.client().run(site_.archive_of(top), job_.context,
                                         taking(top, folder_of_path(top), Sight::kCapabilities)));
    if (reply.status == 0) return {};
    return reply.failure("cannot export " + quote(top) + " from the container", "try again");
  }

  Result<bool> read_from_inside(const std::string& top) {
    if (!site_.inspection.is_running()) return false;
    const auto reply = site_.container.as_root().run({"tar", "-cf", "-", top}, job_.context,
                                                     taking(top, "/", Sight::kNothing));
    if (!reply && reply.error().code != ErrorCode::kIo) return Failure(reply.error());
    return reply && reply->status == 0;
  }

  // Podman's `cp` shows every file as the container's user's.
  Result<void> find_owners(const Words& volumes) {
    const std::optional<Shell> shell = site_.container.at_its_volumes(site_.inspection);
    const Survey found = shell ? TRY(survey(*shell, volumes, job_.context)) : Survey();
    for (const Sighting& each : found.sightings) {
      tree::Entry* entry = inventory_.find(each.path);
      if (entry != nullptr && entry->kind == each.entry.kind)
        entry->permissions = each.entry.permissions;
    }
    for (const std::string& volume : found.complete ? Words() : volumes) {
      inventory_.note(volume,
                      "files count as the container's user's, as the image cannot list owners, in");
    }
    return {};
  }

  Streams taking(const std::string& top, const std::string& base, Sight sight) {
    return {.drain = [=, this](const ByteSource& output) -> Result<void> {
      TarReader archive(output);
      while (auto member = TRY(archive.next())) {
        anchor(*member, top);
        const std::string path = normal_path(member->path, base);
        if (is_part_of(top, path) && inventory_.add({path, entry_of(*member, sight)}) != nullptr) {
          TRY(inventory_.fill(path, archive, *member, base));
        }
      }
      return {};
    }};
  }

  // An archive may hold the files that a volume hides.
  bool is_part_of(const std::string& top, const std::string& path) const {
    return is_within(path, top) && std::ranges::none_of(volumes_, [&](const std::string& volume) {
             return volume.size() > top.size() && path != volume && is_within(path, volume);
           });
  }

  const Site& site_;
  const Job& job_;
  Inventory inventory_;
  Words volumes_;
};

Words tops_of(const Root& root) {
  Words tops = {"/"};
  tops.insert(tops.end(), root.volumes.begin(), root.volumes.end());
  return tops;
}

// Finds the site, and with `tops` what is in it.
Result<std::pair<Site, Survey>> explore(const Root& root, const Words& tops,
                                        const Context& context) {
  Inspection inspection = TRY(root.container.inspect_any(context));
  Survey found = inspection.is_running() ? TRY(survey(root.container, tops, context)) : Survey();
  Mounts mounts(inspection, found.mount_table, root.guarded);
  Site site{root.container, std::move(inspection), std::move(mounts), found.abilities,
            std::move(found.use)};
  return std::pair(std::move(site), std::move(found));
}

}  // namespace

Result<Site> site_of(const Root& root, const Context& context) {
  return TRY(explore(root, {}, context)).first;
}

Result<Site> look_over(const Root& root, const Scope& scope, const Onlooker& look,
                       const Context& context) {
  auto [site, found] = TRY(explore(root, tops_of(root), context));
  const Coverage coverage(site.mounts, root.volumes, scope);
  std::set<std::string> covered = {"/"};
  for (const Sighting& each : found.sightings) {
    if (each.path == "/" || !covered.contains(folder_of_path(each.path))) continue;
    const std::optional<Coverage::Gap> gap = coverage.gap_at(each);
    if (!gap && each.entry.kind == tree::Entry::Kind::kDirectory) covered.insert(each.path);
    look(each, gap);
  }
  return std::move(site);
}

Result<std::uint64_t> measure_container(const Root& root, const Scope& scope,
                                        const Context& context) {
  std::uint64_t total = 0;
  const auto add = [&](const Sighting& each, const auto& gap) {
    total += gap ? 0 : each.entry.size;
  };
  TRY(look_over(root, scope, add, context));
  return total;
}

Result<Manifest> capture_container(const Root& root, const tree::Tree& previous, const Job& job) {
  auto [site, found] = TRY(explore(root, tops_of(root), job.context));
  TRY(site.mounts.check_coverable(root.volumes));
  const Coverage coverage(site.mounts, root.volumes, job.scope);
  if (found.complete) {
    auto manifest = TRY(refresh(site, coverage, std::move(found), previous, job));
    if (manifest) return std::move(*manifest);
  }
  return Export(site, root.volumes, coverage, job).run(previous);
}

}  // namespace agents::handlers::container
