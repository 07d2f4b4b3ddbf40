#include "workspace/pulled/adoption.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/descend.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "engines/engine.hpp"
#include "handlers/s3/adoption.hpp"
#include "tree/adoption.hpp"
#include "tree/entry.hpp"

namespace agents::workspace {
namespace {

using engines::Adoption;
using engines::not_genuine;

// The lists of some ten million files, or of terabytes of chunks.
constexpr std::uint64_t kMaxListBytes = std::uint64_t{2} << 30U;
constexpr std::size_t kMaxNesting = (2 * tree::kMaxDepth) + 16;  // A long listing is two nodes.

// A few nodes that each name the next many times would stand for more than any machine can hold.
class Expansion {
 public:
  explicit Expansion(const Job& job) : job_(job) {}

  Result<void> check(const Digest& root) {
    return measure(root, 0).map([](const Extent& /*extent*/) {});
  }

 private:
  struct Extent {
    std::uint64_t bytes = 0;
    std::size_t height = 0;
  };

  Result<Extent> measure(const Digest& id, std::size_t depth) {
    if (const auto known = extents_.find(id); known != extents_.end()) return known->second;
    TRY(job_.context.check());
    if (depth > kMaxNesting) return not_genuine("it is nested too deeply");
    const auto node = job_.store.get_node(id);
    if (!node && job_.store.is_lost(id)) return Extent();  // Whoever needs it says so.
    if (!node) return Failure(node.error());
    Extent extent{node->payload.size() + (sizeof(Digest) * (node->chunks.size() + 1))};
    for (const Digest& child : node->nodes) {
      const Extent below = TRY(descend([&] { return measure(child, depth + 1); }));
      extent = {extent.bytes + below.bytes, std::max(extent.height, below.height + 1)};
      if (extent.bytes > kMaxListBytes)
        return not_genuine("its lists of files or chunks pass 2 GiB");
    }
    if (extent.height > kMaxNesting) return not_genuine("it is nested too deeply");
    return extents_[id] = extent;
  }

  const Job& job_;
  std::map<Digest, Extent> extents_;
};

// How the formats of a built-in handler start. Empty for any other.
std::string format_family_of(const std::string& handler) {
  if (handler == "cloud.s3") return "s3/";
  const bool is_tree = handler == "directory" || handler == "file" ||
                       handler == "container.docker" || handler == "container.podman" ||
                       handler == "container.devcontainer";
  if (is_tree) return "tree/";
  const engines::Engine* engine = engines::find_engine(handler);
  return engine != nullptr && engine->name() == handler ? handler + "/" : "";
}

// The exclude pattern that matches only this path.
std::string pattern_of(const std::string& path) {
  std::string pattern = "/";
  for (const char c : path) pattern.append(contains("*?[\\", c) ? "\\" : "").push_back(c);
  return pattern;
}

// Root leaves files to whoever has the place now.
Result<Adoption::Owner> owner_for(const BoundResource* destination) {
  const Adoption::Owner self{::geteuid(), ::getegid()};
  if (destination == nullptr || self.user != 0) return self;
  for (const fs::path& path :
       {destination->location.path, destination->location.path.parent_path()}) {
    if (const auto status = TRY(examine(path)))
      return Adoption::Owner{status->st_uid, status->st_gid};
  }
  return self;
}

Result<void> check_tree_fits(const catalog::Member& member, const AdoptionTerms& terms,
                             const Job& job) {
  const tree::Tree adopted = TRY(tree::load_tree(member.manifest, job.store));
  if (terms.destination != nullptr && adopted.root &&
      tree::is_folder(adopted.top()) == (member.handler == "file")) {
    return fail(ErrorCode::kInvalidArgument,
                member.handler == "file" ? "it was a folder then" : "it was a file then", {},
                on_command_line("to get it, use: agents export"));
  }
  for (const std::string& inner : terms.inner_paths) {
    for (fs::path above = fs::path(inner).parent_path(); above.has_relative_path();
         above = above.parent_path()) {
      const auto entry = TRY(tree::entry_at(adopted, above.native(), job.store));
      if (!entry || entry->kind != tree::Entry::Kind::kSymlink) continue;
      return fail(
          ErrorCode::kPermissionDenied,
          fmt::format("its link {} would lead {} elsewhere", quote(above.native()), quote(inner)),
          {}, "restore it into a folder that holds no other resource");
    }
  }
  return {};
}

}  // namespace

Result<std::vector<std::string>> adopt(UnitOfWork& unit, catalog::Member& member,
                                       const AdoptionTerms& terms, const Job& job) {
  const std::string family = format_family_of(member.handler);
  if (family.empty() && !terms.is_pulled) return {};  // A program's own handler.
  if (family.empty()) {
    return fail(ErrorCode::kUnsupported,
                "no state of a " + quote(member.handler) + " can be checked",
                "only those of built-in types are taken from elsewhere", "upgrade agents");
  }
  if (!member.manifest.format.starts_with(family)) {
    return not_genuine(fmt::format("a {} has no state in the format {}", member.handler,
                                   quote(member.manifest.format)));
  }
  const BoundResource* destination = terms.destination;
  Adoption adoption{.purpose = terms.purpose,
                    .is_pulled = terms.is_pulled,
                    .fits = terms.fits,
                    .location = member.location};
  if (terms.is_pulled && terms.fits &&
      (destination == nullptr || !destination->location.path.empty())) {
    adoption.owner = TRY(owner_for(destination));
  }
  if (destination != nullptr) {
    adoption.destination = HandlerConfig{.name = destination->record.name};
    adoption.destination->settings = TRY(unit.settings_of(destination->record));
  }
  job.context.begin("Checking " + member.name, 0);
  TRY(Expansion(job).check(member.manifest.root));
  if (family == "tree/") {
    member.manifest = TRY(tree::adopt_tree(member.manifest, adoption, job));
    if (terms.fits) TRY(check_tree_fits(member, terms, job));
  } else if (family == "s3/") {
    member.manifest = TRY(s3::adopt_objects(member.manifest, adoption, job));
  } else {
    member.manifest = TRY(engines::adopt_database(member.manifest, adoption, job));
  }
  // A restore spares them anyway, but a comparison would count them.
  if (terms.purpose == Adoption::Purpose::kReading && !adoption.left_alone.empty()) {
    std::ranges::transform(adoption.left_alone,
                           std::back_inserter(member.scope.excludes.emplace_back()), pattern_of);
  }
  return std::move(adoption.warnings);
}

}  // namespace agents::workspace
