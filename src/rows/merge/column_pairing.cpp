#include "rows/merge/column_pairing.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::rows {
namespace {

constexpr std::size_t kRowsToSample = 20'000;

std::size_t field_place(const TableShape& shape, std::size_t column) {
  return static_cast<std::size_t>(
      std::ranges::count(std::span(shape.columns).first(column), true, &ColumnShape::stored));
}

std::size_t index_of(const TableShape& shape, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(shape.columns, name, &ColumnShape::name) -
                                  shape.columns.begin());
}

std::size_t hash_of_field(const std::vector<std::string_view>& fields, std::size_t place) {
  return std::hash<std::string_view>()(place < fields.size() ? fields[place] : kNullField);
}

class Pairer {
 public:
  Pairer(TableSource& source, Role side)
      : source_(source), side_(side), old_(source.shape(Role::kBase)), new_(source.shape(side)) {}

  Result<ColumnPairing> run() {
    for (const ColumnShape& column : new_.columns) {
      const std::size_t at = index_of(old_, column.name);
      const bool stays = at < old_.columns.size() && old_.columns[at].stored == column.stored;
      pairing_.origins.push_back(stays ? std::optional(at) : std::nullopt);
    }
    for (std::size_t i = 0; old_.key.size() == new_.key.size() && i < old_.key.size(); ++i) {
      join(index_of(old_, old_.key[i]), index_of(new_, new_.key[i]));
    }
    std::vector<Candidate> candidates;
    for (std::size_t gone = 0; gone < old_.columns.size(); ++gone) {
      for (std::size_t made = 0; made < new_.columns.size(); ++made) {
        if (may_join(gone, made)) candidates.push_back({gone, made});
      }
    }
    if (!candidates.empty()) TRY(weigh(candidates));
    // Of two columns with the same values, each takes the one in its own place.
    std::ranges::stable_partition(candidates,
                                  [](const auto& each) { return each.gone == each.made; });
    for (const Candidate& each : candidates) {
      if (2 * each.kept > each.seen) join(each.gone, each.made);
    }
    for (const Candidate& each : candidates) {
      if (each.seen > 0 || !may_join(each.gone, each.made) || !has_same_neighbour(each)) continue;
      if (is_followed_by_an_old_one(each.made)) {
        join(each.gone, each.made);
      } else {
        pairing_.doubtful = each.gone;
      }
    }
    return std::move(pairing_);
  }

 private:
  struct Candidate {
    std::size_t gone = 0;
    std::size_t made = 0;
    std::uint64_t seen = 0;  // Rows of both versions in which the old value says something.
    std::uint64_t kept = 0;
  };

  bool may_join(std::size_t gone, std::size_t made) const {
    return gone < old_.columns.size() && made < new_.columns.size() && !pairing_.origins[made] &&
           old_.columns[gone].stored && new_.columns[made].stored &&
           old_.columns[gone].type == new_.columns[made].type &&
           std::ranges::count(pairing_.origins, std::optional(gone)) == 0;
  }

  void join(std::size_t gone, std::size_t made) {
    if (may_join(gone, made)) pairing_.origins[made] = gone;
  }

  bool has_same_neighbour(const Candidate& each) const {
    if (each.gone == 0 || each.made == 0) return each.gone == each.made;
    return pairing_.origins[each.made - 1] == each.gone - 1;
  }

  bool is_followed_by_an_old_one(std::size_t made) const {
    return std::ranges::any_of(std::span(pairing_.origins).subspan(made),
                               [](const auto& origin) { return origin.has_value(); });
  }

  // By the key if both have it, else by all the columns that stay.
  Three<std::vector<std::size_t>> identifying_places() const {
    const auto stays = [&](const std::string& name) {
      const std::size_t at = index_of(new_, name);
      return at < new_.columns.size() && pairing_.origins[at];
    };
    const bool by_key = !new_.key.empty() && std::ranges::all_of(new_.key, stays);
    Three<std::vector<std::size_t>> places;
    for (std::size_t i = 0; i < new_.columns.size(); ++i) {
      const std::optional<std::size_t> origin = pairing_.origins[i];
      if (!origin || !new_.columns[i].stored) continue;
      if (by_key && std::ranges::count(new_.key, new_.columns[i].name) == 0) continue;
      places.base.push_back(field_place(old_, *origin));
      places[side_].push_back(field_place(new_, i));
    }
    return places;
  }

  // NULL and the new column's default say nothing, as an added column would have them too.
  Result<void> weigh(std::vector<Candidate>& candidates) {
    const auto places = identifying_places();
    const auto identity = [&](Role role, const std::vector<std::string_view>& fields) {
      std::size_t hash = 0;
      for (const std::size_t place : places[role]) hash = hash * 31 + hash_of_field(fields, place);
      return hash;
    };
    const std::size_t null = hash_of_field({}, 0);
    std::map<std::size_t, std::size_t> defaults;
    for (const Candidate& each : candidates) {
      if (defaults.contains(each.made)) continue;
      const auto field = TRY(source_.default_of(side_, new_.columns[each.made]));
      defaults[each.made] = field ? hash_of_field({*field}, 0) : null;
    }
    const auto says_something = [&](const Candidate& each, std::size_t value) {
      return value != null && value != defaults[each.made];
    };
    std::unordered_multimap<std::size_t, std::vector<std::size_t>> sample;
    TRY(source_.read(Role::kBase, TableSource::Extent::kAll, [&](std::string_view line) {
      if (sample.size() >= kRowsToSample) return Result<void>();
      const auto fields = split(line, '\t');
      std::vector<std::size_t> values(old_.columns.size());
      bool is_of_use = false;
      for (const Candidate& each : candidates) {
        values[each.gone] = hash_of_field(fields, field_place(old_, each.gone));
        is_of_use = is_of_use || says_something(each, values[each.gone]);
      }
      if (is_of_use) sample.emplace(identity(Role::kBase, fields), std::move(values));
      return Result<void>();
    }));
    if (sample.empty()) return {};
    return source_.read(side_, TableSource::Extent::kAll, [&](std::string_view line) {
      const auto fields = split(line, '\t');
      const auto [first, last] = sample.equal_range(identity(side_, fields));
      for (Candidate& each : candidates) {
        const std::size_t now = hash_of_field(fields, field_place(new_, each.made));
        bool is_seen = false;
        bool is_kept = false;
        for (auto row = first; row != last && !is_kept; ++row) {
          is_seen = is_seen || says_something(each, row->second[each.gone]);
          is_kept = row->second[each.gone] == now && says_something(each, now);
        }
        each.seen += is_seen ? 1 : 0;
        each.kept += is_kept ? 1 : 0;
      }
      return Result<void>();
    });
  }

  TableSource& source_;
  Role side_;
  const TableShape& old_;
  const TableShape& new_;
  ColumnPairing pairing_;
};

}  // namespace

Result<ColumnPairing> pair_columns(TableSource& source, Role side) {
  return Pairer(source, side).run();
}

}  // namespace agents::rows
