#include "tree/repair.hpp"

#include <algorithm>
#include <map>

#include "base/descend.hpp"
#include "tree/databases.hpp"
#include "tree/recutting.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;
using Parts = std::vector<std::string>;

// A part that cannot be looked into is named, or replaced, as a whole.
template <class T>
Result<T> unless_lost(Result<T> result, T otherwise = {}) {
  if (!result && result.error().code == ErrorCode::kDamaged) return otherwise;
  return result;
}

class TreeRepair final : public Repair {
 public:
  TreeRepair(HandlerConfig config, DamageTest is_damaged, const Job& job)
      : config_(std::move(config)), is_damaged_(std::move(is_damaged)), job_(unscoped(job)) {}

  Result<Parts> damaged_parts(const Manifest& state) override {
    const Tree tree = TRY(load_tree(state, job_.store));
    if (!tree.root) return Parts();
    if (is_folder(tree.top())) return parts_in_folder(*tree.root);
    return parts_of(*tree.root);
  }

  Result<Manifest> salvage(const Manifest& state, const Manifest& donor) override {
    Tree tree = TRY(load_tree(state, job_.store));
    const Tree other = TRY(load_tree(donor, job_.store));
    if (!tree.root || !other.root) return state;
    const Digest link = TRY(salvaged(*tree.root, *other.root));
    if (link == tree.root->link) return state;
    tree.root->link = link;
    // The donor's stamps prove no more than they did at its own scan.
    tree.scanned_ns = std::min(tree.scanned_ns, other.scanned_ns);
    return save_tree(tree, job_.store);
  }

 private:
  struct Engine {
    std::unique_ptr<Checkpointable> checkpoints;
    std::unique_ptr<Repair> repair;
  };

  bool is_damaged(const Entry& entry) const {
    return entry.is_captured() && entry.kind != Kind::kSymlink && is_damaged_(entry.link);
  }

  Result<Repair*> repair_of(const Entry& database) {
    Engine& engine = engines_[database.engine_name()];
    if (!engine.repair) {
      engine.checkpoints = checkpoints_at(*TRY(engine_of(database)), {}, config_);
      engine.repair =
          dynamic_cast<Repairable&>(*engine.checkpoints).begin_repair(is_damaged_, job_);
    }
    return engine.repair.get();
  }

  // Relative to the folder.
  Result<Parts> parts_in_folder(const Entry& folder) {
    TRY(job_.context.check());
    Parts parts;
    for (const Entry& entry : TRY(load_listing(&folder, job_.store))) {
      if (is_damaged(entry)) std::ranges::move(TRY(parts_of(entry)), std::back_inserter(parts));
    }
    return parts;
  }

  // Each starts with the entry's name.
  Result<Parts> parts_of(const Entry& entry) {
    if (entry.kind == Kind::kFile) return Parts{entry.name};
    const bool folder = is_folder(&entry);
    if (!inner_parts_.contains(entry.link)) {
      Parts inner =
          TRY(unless_lost(folder ? descend([&] { return parts_in_folder(entry); })
                                 : TRY(repair_of(entry))->damaged_parts(manifest_of(entry))));
      inner_parts_[entry.link] = std::move(inner);
    }
    Parts parts = inner_parts_.at(entry.link);
    if (parts.empty()) return Parts{entry.name + (folder ? "/" : "")};
    for (std::string& part : parts) part.insert(0, entry.name + (folder ? "/" : ": "));
    return parts;
  }

  // A link to the entry's content, with as little damage as the donor allows.
  Result<Digest> salvaged(const Entry& entry, const Entry& donor) {
    if (!is_damaged(entry) || entry.kind != donor.kind || entry.text != donor.text) {
      return entry.link;
    }
    const std::pair key(entry.link, donor.link);
    if (const auto known = salvaged_.find(key); known != salvaged_.end()) return known->second;
    TRY(job_.context.check());
    Digest link = entry.link;
    if (entry.kind == Kind::kFile) {
      TRY(recutting_.attempt(entry, donor));
    } else if (is_folder(&entry)) {
      link = TRY(descend([&] { return salvaged_folder(entry, donor); }));
    } else if (entry.state == donor.state) {
      link = donor.link;
    } else {
      const Manifest database = manifest_of(entry);
      link =
          TRY(unless_lost(TRY(repair_of(entry))->salvage(database, manifest_of(donor)), database))
              .root;
    }
    return salvaged_[key] = link;
  }

  Result<Digest> salvaged_folder(const Entry& folder, const Entry& donor) {
    Result<Listing> listing = load_listing(&folder, job_.store);
    if (!listing && listing.error().code == ErrorCode::kDamaged) {
      return folder.state == donor.state ? donor.link : folder.link;
    }
    Listing entries = TRY(std::move(listing));
    const Listing others = TRY(load_listing(&donor, job_.store));
    bool changed = false;
    for (Entry& entry : entries) {
      const Entry* other = find_entry(others, entry.name);
      if (other == nullptr) continue;
      const Digest link = TRY(salvaged(entry, *other));
      changed = std::exchange(entry.link, link) != link || changed;
    }
    Entry result = folder;
    if (changed) TRY(save_listing(entries, result, job_.store));
    return result.state == folder.state ? result.link : folder.link;
  }

  HandlerConfig config_;
  DamageTest is_damaged_;
  Job job_;
  Recutting recutting_{is_damaged_, job_};
  std::map<std::string, Engine> engines_;
  std::map<Digest, Parts> inner_parts_;
  std::map<std::pair<Digest, Digest>, Digest> salvaged_;
};

}  // namespace

std::unique_ptr<Repair> begin_repair(const HandlerConfig& config, DamageTest is_damaged,
                                     const Job& job) {
  return std::make_unique<TreeRepair>(config, std::move(is_damaged), job);
}

}  // namespace agents::tree
