#include "tree/entry_codec.hpp"

#include "base/codec.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

// What an entry holds beyond its fixed fields. A reader refuses other bits.
constexpr std::uint64_t kHasAttributes = 1;
constexpr std::uint64_t kHasHoles = 2;
constexpr std::uint64_t kStampIsBlind = 4;
constexpr std::uint64_t kAllFlags = kHasAttributes | kHasHoles | kStampIsBlind;

bool links_to_node(const Entry& entry) {
  return entry.kind == Kind::kDirectory || entry.kind == Kind::kDatabase || entry.is_blob();
}

void encode_details(const Entry& entry, bool stamp_is_blind, Encoder& out) {
  out.number((entry.attributes ? kHasAttributes : 0) | (entry.holes ? kHasHoles : 0) |
             (stamp_is_blind ? kStampIsBlind : 0));
  if (entry.attributes) out.pairs(*entry.attributes);
  if (entry.holes) {
    out.number(entry.holes->size());
    for (const Hole& hole : *entry.holes) out.number(hole.offset).number(hole.size);
  }
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." &&
         name.find_first_of(std::string_view("/\0", 2)) == std::string::npos;
}

void add_link(const Entry& entry, Node& node) {
  if (!entry.is_captured() || entry.kind == Kind::kSymlink) return;
  (links_to_node(entry) ? node.nodes : node.chunks).push_back(entry.link);
}

void encode_entry(const Entry& entry, Encoder& out, Node& node) {
  out.text(entry.name).choice(entry.kind).text(entry.text);
  if (!entry.is_captured()) return;
  out.number(entry.permissions.mode)
      .number(entry.permissions.owner)
      .number(entry.permissions.group);
  out.number(entry.size);
  encode_details(entry, entry.stamp_is_blind, out);
  out.number(entry.stamp.inode);
  out.number(static_cast<std::uint64_t>(entry.stamp.modified_ns));
  out.number(static_cast<std::uint64_t>(entry.stamp.changed_ns));
  if (entry.kind == Kind::kSymlink) return;
  if (entry.kind != Kind::kFile) out.raw(entry.state.view());
  add_link(entry, node);
}

void encode_state(const Entry& entry, Encoder& out) {
  const auto& [mode, owner, group] = entry.permissions;
  out.choice(entry.kind).number(mode).number(owner).number(group);
  out.text(entry.kind == Kind::kSymlink ? entry.text : entry.state.view());
  encode_details(entry, false, out);
}

Entry EntryReader::next(Layout layout) {
  Entry entry{.name = std::string(in.text()), .kind = in.choice(Kind::kUncaptured)};
  entry.text = in.text();
  // A stored name must never lead a restore out of its folder.
  if (!is_plain_name(entry.name)) in.reject();
  if (!entry.is_captured()) return entry;
  entry.permissions = {number<std::uint32_t>(), number<std::uint32_t>(), number<std::uint32_t>()};
  entry.size = in.number();
  const std::uint64_t flags = in.number();
  if (layout != Layout::kFirstEntries) read_details(flags, entry);
  entry.stamp = {in.number(), number<std::int64_t>(), number<std::int64_t>()};
  if (entry.kind == Kind::kSymlink) return entry;
  entry.link = take_link(links_to_node(entry) ? nodes_ : chunks_);
  entry.state = entry.kind == Kind::kFile ? entry.link : in.digest();
  return entry;
}

void EntryReader::read_details(std::uint64_t flags, Entry& entry) {
  if ((flags & ~kAllFlags) != 0) in.reject();
  entry.stamp_is_blind = (flags & kStampIsBlind) != 0;
  if ((flags & kHasAttributes) != 0) entry.attributes = in.pairs<Attributes>();
  if ((flags & kHasHoles) != 0) {
    for (Hole& hole : entry.holes.emplace(in.count())) hole = {in.number(), in.number()};
  }
}

Digest EntryReader::take_link(std::span<const Digest>& links) {
  if (!links.empty()) return std::exchange(links, links.subspan(1)).front();
  in.reject();
  return {};
}

}  // namespace agents::tree
