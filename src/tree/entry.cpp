#include "tree/entry.hpp"

#include <algorithm>
#include <span>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "base/text.hpp"
#include "tree/entry_codec.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

constexpr std::string_view kFormat = "tree/2";
// Its entries know no attributes and no holes, and its trees no hard links.
constexpr std::string_view kFirstFormat = "tree/1";
// A longer listing is cut into pages after about one name in 256. The cuts depend on the names
// alone, so a new file changes one page.
constexpr std::size_t kMaxUnpagedEntries = 512;

constexpr std::size_t kLinkChunkSize = std::size_t{1} << 20U;
constexpr std::size_t kMaxLinkListSize = std::size_t{1} << 30U;

std::int64_t nanoseconds(const timespec& time) {
  constexpr std::int64_t kPerSecond = 1'000'000'000;
  constexpr std::int64_t kMaxSeconds = (INT64_MAX / kPerSecond) - 1;
  return (std::clamp(time.tv_sec, -kMaxSeconds, kMaxSeconds) * kPerSecond) + time.tv_nsec;
}

Result<Digest> save_page(std::span<const Entry> entries, ChunkStore& store) {
  Node node;
  Encoder out;
  out.choice(Layout::kEntries);
  for (const Entry& entry : entries) encode_entry(entry, out, node);
  node.payload = out.take();
  return store.put_node(node);
}

Result<Digest> save_pages(std::span<const Entry> entries, ChunkStore& store) {
  Node node{.payload = Encoder().choice(Layout::kPages).take()};
  for (std::size_t first = 0, end = 1; end <= entries.size(); ++end) {
    if (end < entries.size() && Fingerprint::of(entries[end - 1].name).bytes[0] != 0) continue;
    node.nodes.push_back(TRY(save_page(entries.subspan(first, end - first), store)));
    first = end;
  }
  return store.put_node(node);
}

Result<void> load_entries(const Digest& id, ChunkStore& store, Listing& listing) {
  const Node node = TRY(store.get_node(id));
  EntryReader reader(node);
  const Layout layout = reader.in.choice(Layout::kEntries);
  if (layout == Layout::kPages) {
    for (const Digest& page : node.nodes) TRY(load_entries(page, store, listing));
  }
  while (!reader.in.at_end()) {
    Entry entry = reader.next(layout);
    // Out of order it would not be found, and a restore would take its file for a new one.
    if (!listing.empty() && entry.name <= listing.back().name) reader.in.reject();
    listing.push_back(std::move(entry));
  }
  return reader.in.finish("folder listing");
}

Result<void> save_hard_links(const HardLinks& links, Node& node, ChunkStore& store) {
  Encoder out;
  for (const auto& names : links) out.texts(names);
  const std::string_view bytes = out.bytes();
  for (std::size_t at = 0; at < bytes.size(); at += kLinkChunkSize) {
    node.chunks.push_back(TRY(store.put(bytes.substr(at, kLinkChunkSize))));
  }
  return {};
}

Result<HardLinks> load_hard_links(std::span<const Digest> chunks, ChunkStore& store) {
  std::string bytes;
  for (const Digest& chunk : chunks) {
    if (bytes.size() <= kMaxLinkListSize) bytes += TRY(store.get(chunk));
  }
  Decoder in(bytes);
  if (bytes.size() > kMaxLinkListSize) in.reject();
  HardLinks links;
  while (!in.at_end()) {
    for (const std::string& path : links.emplace_back(in.texts())) {
      if (path.empty() || !std::ranges::all_of(split(path, '/'), is_plain_name)) in.reject();
    }
    if (links.back().size() < 2) in.reject();
  }
  TRY(in.finish("list of hard links"));
  return links;
}

}  // namespace

Stamp Stamp::of(const Stat& status) {
  return {status.st_ino, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

bool Entry::same_content(const Entry& other) const {
  return kind == other.kind && state == other.state &&
         (kind != Kind::kSymlink || text == other.text);
}

bool Entry::same_metadata(const Entry& other) const {
  return permissions == other.permissions &&
         (!attributes || !other.attributes || attributes == other.attributes) &&
         (!holes || !other.holes || holes == other.holes);
}

const Entry* find_entry(const Listing& listing, std::string_view name) {
  return find_sorted(listing, name, &Entry::name);
}

Result<Listing> load_listing(const Entry* entry, ChunkStore& store) {
  Listing listing;
  if (is_folder(entry)) TRY(load_entries(entry->link, store, listing));
  return listing;
}

Result<void> save_listing(const Listing& listing, Entry& folder, ChunkStore& store) {
  Encoder state;
  folder.size = 0;
  for (const Entry& entry : listing) {
    if (!entry.is_captured()) continue;
    encode_state(entry, state.text(entry.name));
    folder.size += entry.size;
  }
  folder.state = Digest::of(state.bytes());
  folder.link = TRY(listing.size() > kMaxUnpagedEntries ? save_pages(listing, store)
                                                        : save_page(listing, store));
  return {};
}

Result<Manifest> save_tree(const Tree& tree, ChunkStore& store) {
  Manifest manifest{.format = std::string(kFormat), .condition = Condition::kAbsent};
  Node node;
  Encoder out;
  Encoder state;
  out.number(static_cast<std::uint64_t>(tree.scanned_ns)).flag(tree.hard_links.has_value());
  if (tree.root) {
    encode_entry(*tree.root, out, node);
    encode_state(*tree.root, state);
    manifest.condition = Condition::kPresent;
    manifest.size = tree.root->size;
  }
  if (tree.hard_links) {
    TRY(save_hard_links(*tree.hard_links, node, store));
    for (const auto& names : *tree.hard_links) state.texts(names);
  }
  node.payload = out.take();
  manifest.root = TRY(store.put_node(node));
  manifest.state = Digest::of(state.bytes());
  return manifest;
}

Result<Tree> load_tree(const Manifest& manifest, ChunkStore& store) {
  const bool is_first = manifest.format == kFirstFormat;
  if (!is_first && manifest.format != kFormat) {
    return fail(ErrorCode::kInvalidArgument,
                "a checkpoint in the format " + quote(manifest.format) + " is no file tree");
  }
  const Node node = TRY(store.get_node(manifest.root));
  EntryReader reader(node);
  Tree tree{.scanned_ns = static_cast<std::int64_t>(reader.in.number())};
  const bool knows_links = !is_first && reader.in.flag();
  if (!reader.in.at_end()) {
    tree.root = reader.next(is_first ? Layout::kFirstEntries : Layout::kEntries);
  }
  TRY(reader.in.finish("tree"));
  if (knows_links) tree.hard_links = TRY(load_hard_links(reader.other_chunks(), store));
  return tree;
}

Result<std::optional<Entry>> entry_at(const Tree& tree, std::string_view path, ChunkStore& store) {
  std::optional<Entry> entry = tree.root;
  for (const std::string_view name : split(path, '/')) {
    if (name.empty() || !entry) break;
    const Listing listing = TRY(load_listing(&*entry, store));
    const Entry* child = find_entry(listing, name);
    entry = child == nullptr ? std::nullopt : std::optional(*child);
  }
  return entry;
}

std::string child_path(std::string_view folder, std::string_view name) {
  std::string path(folder);
  if (!path.empty()) path += '/';
  return path.append(name);
}

bool any_part_of(std::string_view path, const std::function<bool(std::string_view)>& test) {
  while (!test(path)) {
    if (path.empty()) return false;
    const std::size_t slash = path.rfind('/');
    path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
  }
  return true;
}

}  // namespace agents::tree
