#pragma once

#include <functional>
#include <memory>
#include <string>

#include "catalog/catalog.hpp"
#include "catalog/home.hpp"
#include "store/reachability.hpp"
#include "store/store.hpp"
#include "support/world.hpp"

namespace agents::test {

// A state folder into which the checkpoints of another come as a pull brings them.
class PulledTest : public WorldTest {
 public:
  using Forgery = std::function<void(catalog::Member&, ChunkStore&)>;

  World ci;

  [[nodiscard]] static catalog::Catalog catalog_of(const World& world) {
    return must(catalog::Catalog::open(must(catalog::Home::open(world.options.home))));
  }

  // Under a new id, so that one checkpoint can be forged in several ways.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string pull(const std::string& id, const Forgery& forge = {}) const {
    const Context context;
    const auto from =
        must(store::Store::open(ci.path("home/store"), FileLock::Mode::kShared, context));
    const auto to = must(store::Store::open(path("home/store"), FileLock::Mode::kShared, context));
    catalog::Checkpoint checkpoint = must(catalog_of(ci).checkpoints(id)).at(0);
    checkpoint.id = catalog::new_id();
    checkpoint.origin = "team";
    for (catalog::Member& member : checkpoint.members) {
      store::Reachability links(*from, store::Reachability::Depth::kLinks, context);
      must(links.visit(member.manifest.root));
      for (const Digest& chunk : links.reached()) must(to->put(must(from->get(chunk))));
      member.resource_id.insert(0, "pulled-");
      if (forge) forge(member, *to);
    }
    must(to->commit());
    must(catalog_of(*this).add_pulled(checkpoint));
    return checkpoint.id;
  }

  [[nodiscard]] Result<RollbackResult> restore(const std::string& id,
                                               const std::string& resource) const {
    return workspace().rollback(id, {.into = {{"", resource}}});
  }
};

}  // namespace agents::test
