#include "handlers/s3/repair.hpp"

#include <map>

#include "base/errors.hpp"
#include "handlers/s3/snapshot.hpp"
#include "store/lost_range.hpp"
#include "tree/recutting.hpp"

namespace agents::s3 {
namespace {

class BucketRepair final : public Repair {
 public:
  BucketRepair(DamageTest is_damaged, const Job& job)
      : is_damaged_(std::move(is_damaged)), job_(job) {}

  Result<std::vector<std::string>> damaged_parts(const Manifest& state) override {
    std::vector<std::string> parts;
    std::optional<std::string> last;
    bool in_gap = false;
    for (const Digest& link : TRY(job_.store.get_node(state.root)).nodes) {
      const std::optional<Page>& page = page_at(link, state.format);
      if (page && in_gap) parts.push_back(store::LostRange{last, page->first}.describe("objects"));
      in_gap = !page;
      if (!page) continue;
      for (const Object& object : page->damaged) parts.push_back(object.key);
      last = page->last;
    }
    if (in_gap) parts.push_back(store::LostRange{.after = last}.describe("objects"));
    return parts;
  }

  Result<Manifest> salvage(const Manifest& state, const Manifest& donor) override {
    if (donor.root != donor_root_) donor_ = TRY(load_snapshot(donor, job_.store)).objects;
    donor_root_ = donor.root;
    for (const Digest& link : TRY(job_.store.get_node(state.root)).nodes) {
      const std::optional<Page>& page = page_at(link, state.format);
      if (!page) continue;
      for (const Object& object : page->damaged) {
        const Object* other = find_key(donor_, object.key);
        if (other == nullptr || !other->is_captured()) continue;
        TRY(recutting_.attempt(as_file(object), as_file(*other)));
      }
    }
    return state;
  }

 private:
  // Some of the keys on one page of the list of objects.
  struct Page {
    std::string first;
    std::string last;
    Objects damaged;
  };

  // Nothing if it is lost.
  const std::optional<Page>& page_at(const Digest& link, std::string_view format) {
    const auto [known, is_new] = pages_.try_emplace(link);
    if (!is_new) return known->second;
    const Objects objects = load_objects(link, format, job_.store).value_or(Objects());
    if (objects.empty()) return known->second;
    Page& page = known->second.emplace(Page{objects.front().key, objects.back().key});
    for (const Object& object : objects) {
      if (object.is_captured() && is_damaged_(object.content)) page.damaged.push_back(object);
    }
    return known->second;
  }

  DamageTest is_damaged_;
  Job job_;
  tree::Recutting recutting_{is_damaged_, job_};
  Digest donor_root_;
  Objects donor_;
  std::map<Digest, std::optional<Page>> pages_;
};

}  // namespace

std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) {
  return std::make_unique<BucketRepair>(std::move(is_damaged), job);
}

}  // namespace agents::s3
