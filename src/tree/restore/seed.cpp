#include "tree/restore/seed.hpp"

#include "base/errors.hpp"
#include "base/os/reflink.hpp"
#include "base/parallel.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

// Each level holds two folders open. The restore writes what lies deeper.
constexpr std::size_t kSeededLevels = 16;

Result<void> seed(const Entry& entry, const File& from, const File& to, std::size_t depth,
                  const Job& job) {
  TRY(job.context.check());
  const std::string& name = entry.name;
  if (entry.kind == Kind::kFile && entry.size > 0) reflink(from, to, name);
  if (entry.kind == Kind::kDatabase) {
    reflink_locked(from.name_of(name), to.name_of(name), job.context);
  }
  if (entry.kind != Kind::kDirectory || depth == kSeededLevels) return {};

  const auto source = from.open_child(name, O_RDONLY | O_DIRECTORY);
  if (!source || ::mkdirat(to.descriptor(), name.c_str(), S_IRWXU) != 0) return {};
  const File copy = TRY(to.open_child(name, O_RDONLY | O_DIRECTORY));
  const Listing listing = TRY(load_listing(&entry, job.store));
  return parallel_for(listing.size(), [&](std::size_t i) {
    return seed(listing[i], *source, copy, depth + 1, job);
  });
}

}  // namespace

Result<void> seed_with_reflinks(const Tree& tree, const fs::path& from, const fs::path& to,
                                const Job& job) {
  if (!tree.root || !can_reflink(from, to.parent_path())) return {};
  const File source = TRY(File::open(from.parent_path(), kReferenceOnly | O_DIRECTORY));
  return seed(*tree.root, source, TRY(open_folder(to.parent_path())), 0, job);
}

}  // namespace agents::tree
