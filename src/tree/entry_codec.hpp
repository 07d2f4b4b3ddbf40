#pragma once

#include <span>

#include "base/codec.hpp"
#include "tree/entry.hpp"

// The stored form of one entry.
namespace agents::tree {

// Each page names its own layout, so a tree may share folders with one of the first format.
enum class Layout { kFirstEntries, kPages, kEntries };

// Whether it can be one name in a folder, and so leads nowhere else.
[[nodiscard]] bool is_plain_name(std::string_view name);

// Adds the entry's link to `node`.
void encode_entry(const Entry& entry, Encoder& out, Node& node);
// What two equal entries share. Times are no part of it.
void encode_state(const Entry& entry, Encoder& out);

// Reads the entries of one node, each of which takes the next of its links.
class EntryReader {
 public:
  explicit EntryReader(const Node& node)
      : in(node.payload), nodes_(node.nodes), chunks_(node.chunks) {}

  Entry next(Layout layout);
  // The chunks that no entry has taken.
  [[nodiscard]] std::span<const Digest> other_chunks() const { return chunks_; }

  Decoder in;

 private:
  void read_details(std::uint64_t flags, Entry& entry);
  Digest take_link(std::span<const Digest>& links);

  template <class Integer>
  Integer number() {
    return static_cast<Integer>(in.number());
  }

  std::span<const Digest> nodes_;
  std::span<const Digest> chunks_;
};

}  // namespace agents::tree
