#include "engines/postgres/sandbox/stand_ins.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/os/file.hpp"
#include "engines/postgres/schema/definitions.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::uint64_t kFirstIdOfOriginals = std::uint64_t{1} << 44U;

fs::path stand_ins_file(const Address& clone) {
  return clone.clone_folder / "stand-ins";
}

void write_side(Encoder& out, const std::optional<Entry>& entry) {
  out.text(entry ? to_objects({*entry}).front().note : "");
}

Result<std::optional<Entry>> read_side(Decoder& in) {
  const Entries entries = TRY(to_entries({{{}, std::string(in.text())}}));
  return entries.empty() ? std::nullopt : std::optional(entries.front());
}

std::map<std::string, Entry*> by_identity(Entries& entries) {
  std::map<std::string, Entry*> found;
  for (Entry& entry : entries) found[entry.identity()] = &entry;
  return found;
}

}  // namespace

Result<std::vector<StandIn>> load_stand_ins(const Address& address) {
  std::vector<StandIn> stand_ins;
  std::error_code ignored;
  if (address.clone_folder.empty() || !fs::exists(stand_ins_file(address), ignored))
    return stand_ins;
  const std::string bytes = TRY(read_file(stand_ins_file(address)));
  Decoder in(bytes);
  while (!in.at_end()) {
    auto original = TRY(read_side(in));
    auto in_clone = TRY(read_side(in));
    stand_ins.push_back({std::move(original), std::move(in_clone)});
  }
  TRY(in.finish("list of a sandbox's stand-ins"));
  return stand_ins;
}

Result<void> add_stand_ins(const Address& clone, const Entries& wanted, Entries& reached,
                           const std::function<bool(const Entry&)>& excused) {
  std::map<std::string, Entry*> unpaired = by_identity(reached);
  std::vector<StandIn> added;
  for (const Entry& original : wanted) {
    const auto node = unpaired.extract(original.identity());
    const Entry* made = node ? node.mapped() : nullptr;
    const bool is_same =
        made != nullptr && std::tie(made->create, made->owner, made->version) ==
                               std::tie(original.create, original.owner, original.version);
    if (!is_same && excused(original)) {
      added.push_back({original, made == nullptr ? std::nullopt : std::optional(*made)});
    }
  }
  for (const auto& [identity, extra] : unpaired) {
    if (excused(*extra)) added.push_back({std::nullopt, *extra});
  }
  if (added.empty()) return {};
  disguise(reached, added);

  std::ranges::move(TRY(load_stand_ins(clone)), std::back_inserter(added));
  Encoder out;
  for (const StandIn& each : added) {
    write_side(out, each.original);
    write_side(out, each.in_clone);
  }
  return write_private_file(stand_ins_file(clone), out.bytes());
}

void disguise(Entries& entries, const std::vector<StandIn>& stand_ins) {
  if (stand_ins.empty()) return;
  std::map<std::string, Entry*> present = by_identity(entries);
  Entries missing;
  for (const auto& [original, in_clone] : stand_ins) {
    Entry*& entry = present[(original ? *original : in_clone.value_or(Entry())).identity()];
    if (entry == nullptr && original && !in_clone) {
      Entry& added = missing.emplace_back(*original);
      added.id = kFirstIdOfOriginals + entries.size() + missing.size();
      added.needs.clear();
    }
    if (entry == nullptr || !in_clone) continue;
    for (const auto text : {&Entry::create, &Entry::owner, &Entry::version}) {
      if (original && entry->*text == (*in_clone).*text) entry->*text = (*original).*text;
    }
    if (!original && entry->create == in_clone->create) entry->type.clear();
  }
  std::erase_if(entries, [](const Entry& entry) { return entry.type.empty(); });
  std::ranges::move(missing, std::back_inserter(entries));
}

}  // namespace agents::engines::postgres
