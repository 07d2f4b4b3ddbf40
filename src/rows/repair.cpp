#include "rows/repair.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "rows/snapshot.hpp"
#include "store/lost_range.hpp"

namespace agents::rows {
namespace {

using Names = std::vector<std::string>;

// No engine takes a piece with this mark for the rows that lie at some place now.
constexpr std::uint64_t kNowhere = UINT64_MAX;

// The root's first link leads to the definitions, and the others to the tables in order of name.
class SnapshotRepair final : public Repair {
 public:
  SnapshotRepair(DamageTest is_damaged, const Job& job)
      : is_damaged_(std::move(is_damaged)), job_(job) {}

  Result<Names> damaged_parts(const Manifest& state) override {
    const std::vector<Digest> links = TRY(job_.store.get_node(state.root)).nodes;
    Names parts;
    if (!links.empty() && is_damaged_(links[0])) parts.emplace_back("definitions");
    std::optional<std::string> last;
    std::size_t nameless = 0;  // Since that one.
    for (std::size_t i = 1; i <= links.size(); ++i) {
      const std::optional<std::string> name = i < links.size() ? name_of(links[i]) : std::nullopt;
      if (!name && i < links.size()) {
        ++nameless;
        continue;
      }
      if (nameless > 0) name_gap(links[0], {last, name}, std::exchange(nameless, 0), parts);
      if (name && is_damaged_(links[i])) parts.push_back(*name);
      last = name;
    }
    return parts;
  }

  Result<Manifest> salvage(const Manifest& state, const Manifest& donor) override {
    if (state.format != donor.format) return state;
    Node root = TRY(job_.store.get_node(state.root));
    const std::vector<Digest> others = TRY(job_.store.get_node(donor.root)).nodes;
    for (std::size_t i = 1; i < root.nodes.size(); ++i) {
      Digest& link = root.nodes[i];
      if (!is_damaged_(link) || !name_of(link)) continue;
      for (std::size_t k = 1; k < others.size(); ++k) {
        if (name_of(others[k]) == name_of(link)) link = TRY(with_rows_of(link, others[k]));
      }
    }
    Manifest result = state;
    result.root = TRY(job_.store.put_node(root));
    return result;
  }

 private:
  // Nothing if the table's own node is lost.
  const std::optional<std::string>& name_of(const Digest& table) {
    const auto [known, is_new] = names_.try_emplace(table);
    if (!is_new) return known->second;
    if (auto loaded = load_table(table, job_.store)) known->second = std::move(loaded->name);
    return known->second;
  }

  // The definitions have the names of tables that have lost their own.
  void name_gap(const Digest& definitions, const store::LostRange& gap, std::size_t count,
                Names& parts) {
    const auto [defined, is_new] = defined_.try_emplace(definitions);
    if (is_new) {
      for (Object& object : load_objects(definitions, job_.store).value_or(std::vector<Object>())) {
        if (object.type != "table" && object.type != "materialized view") continue;
        defined->second.insert(std::move(object.name));
      }
    }
    Names found;
    std::ranges::copy_if(defined->second, std::back_inserter(found),
                         [&](const std::string& name) { return gap.holds(name); });
    if (found.size() != count) found = {gap.describe("tables")};
    std::ranges::move(found, std::back_inserter(parts));
  }

  // The same rows are cut into other pieces once they have moved, as after a rollback.
  Result<Digest> with_rows_of(const Digest& link, const Digest& donor) {
    const std::pair key(link, donor);
    if (const auto known = salvaged_.find(key); known != salvaged_.end()) return known->second;
    Table table = TRY(load_table(link, job_.store));
    Table other = TRY(load_table(donor, job_.store));
    if (table.columns != other.columns || table.key != other.key || table.sum() != other.sum()) {
      return salvaged_[key] = link;
    }
    table.pieces = std::move(other.pieces);
    for (Piece& piece : table.pieces) piece.mark = kNowhere;
    const Digest saved = TRY(save_table(table, job_.store));
    return salvaged_[key] = saved;
  }

  DamageTest is_damaged_;
  Job job_;
  std::map<Digest, std::optional<std::string>> names_;
  std::map<Digest, std::set<std::string>> defined_;
  std::map<std::pair<Digest, Digest>, Digest> salvaged_;
};

}  // namespace

std::unique_ptr<Repair> RepairableSnapshots::begin_repair(DamageTest is_damaged, const Job& job) {
  return std::make_unique<SnapshotRepair>(std::move(is_damaged), job);
}

}  // namespace agents::rows
