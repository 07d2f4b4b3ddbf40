#include "remote/pack.hpp"

#include <algorithm>

#include "base/big_endian.hpp"
#include "base/errors.hpp"
#include "base/hash.hpp"
#include "remote/layout.hpp"
#include "store/record.hpp"

namespace agents::remote {
namespace {

constexpr std::size_t kNumberSize = 4;
constexpr std::size_t kEntrySize = sizeof(Digest) + kNumberSize;
constexpr std::size_t kMostEntries = 16384;
constexpr std::size_t kLargestPack = 2 * store::kMaxChunkSize;
// The encrypted number of entries, and the label.
constexpr std::size_t kEndSize = kNumberSize + kTagSize + kLabelSize;

void append_number(std::string& out, std::size_t value) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(value >> shift);
}

// All that follows the chunks.
std::size_t tail_size(std::size_t entries) {
  return (entries * kEntrySize) + kTagSize + kEndSize;
}

}  // namespace

std::string encode_table(const std::vector<Pack::Entry>& entries) {
  std::string table;
  table.reserve(entries.size() * kEntrySize);
  for (const Pack::Entry& entry : entries) append_number(table += entry.id.view(), entry.length);
  return table;
}

Result<std::vector<Pack::Entry>> decode_table(std::string_view table, std::uint64_t pack_size) {
  const Failure malformed = fail(ErrorCode::kDamaged, "its table of chunks is malformed");
  const std::size_t count = table.size() / kEntrySize;
  if (table.size() % kEntrySize != 0 || count > kMostEntries || pack_size > kLargestPack) {
    return malformed;
  }
  std::vector<Pack::Entry> entries;
  entries.reserve(count);
  std::uint64_t offset = 0;
  for (; !table.empty(); table.remove_prefix(kEntrySize)) {
    const std::uint32_t length = big_endian(table, sizeof(Digest));
    if (length < kTagSize) return malformed;
    entries.push_back({hash_from<Digest>(table), static_cast<std::uint32_t>(offset), length});
    offset += length;
  }
  if (offset + tail_size(count) != pack_size) return malformed;
  return entries;
}

Result<std::optional<Pack>> read_table(Storage& storage, const Keyring& keys,
                                       const std::string& name, std::uint64_t size,
                                       const Context& context) {
  constexpr std::uint64_t kUsualTail = 8192;
  const auto read_tail = [&](std::uint64_t length) {
    return storage.get(name, size - length, length, context);
  };
  const std::uint64_t guess = std::min(size, kUsualTail);
  std::optional<std::string> tail = TRY(read_tail(guess));
  if (!tail) return std::nullopt;
  if (tail->size() != guess || guess < kEndSize) return damaged_object(name, "it was shortened");

  Pack pack{.name = name, .size = size, .label = tail->substr(guess - kLabelSize)};
  const Key key = TRY(keys.key_of(name, pack.label));
  const auto count =
      TRY(unseal(key, size - kEndSize, tail->substr(guess - kEndSize, kNumberSize + kTagSize)));
  if (!count) return damaged_object(name, kNotAuthentic);
  const std::size_t length = tail_size(big_endian(*count, 0));
  if (length > std::min<std::uint64_t>(size, tail_size(kMostEntries))) {
    return damaged_object(name, "its table of chunks is too long");
  }
  if (length > guess) tail = TRY(read_tail(length));
  if (!tail) return std::nullopt;
  if (tail->size() < length) return damaged_object(name, "it was shortened");
  const auto table =
      TRY(unseal(key, size - length, tail->substr(tail->size() - length, length - kEndSize)));
  if (!table) return damaged_object(name, kNotAuthentic);
  auto entries = decode_table(*table, size);
  if (!entries) return damaged_object(name, entries.error().message);
  pack.entries = std::move(*entries);
  return pack;
}

Result<std::vector<Batch>> plan_packs(
    const std::vector<Digest>& ids,
    const std::function<Result<std::uint64_t>(const Digest&)>& size_of) {
  std::vector<Batch> batches;
  for (const Digest& id : ids) {
    const std::size_t size = TRY(size_of(id));
    if (batches.empty() || batches.back().bytes + size > kPackSize ||
        batches.back().ids.size() == kMostEntries) {
      batches.emplace_back();
    }
    batches.back().ids.push_back(id);
    batches.back().bytes += size;
  }
  return batches;
}

PackBuilder::PackBuilder(std::string name, ObjectKey key, const Batch& batch)
    : key_(key.key), pack_{.name = std::move(name), .label = std::move(key.label)} {
  bytes_.reserve(batch.bytes + (batch.ids.size() * kTagSize) + tail_size(batch.ids.size()));
}

Result<void> PackBuilder::add(const Digest& id, std::string_view record) {
  pack_.entries.push_back({id, static_cast<std::uint32_t>(bytes_.size()),
                           static_cast<std::uint32_t>(record.size() + kTagSize)});
  return seal(key_, record, bytes_);
}

Result<Pack> PackBuilder::upload(Storage& storage, const Context& context) {
  std::string count;
  append_number(count, pack_.entries.size());
  TRY(seal(key_, encode_table(pack_.entries), bytes_));
  TRY(seal(key_, count, bytes_));
  bytes_ += pack_.label;
  pack_.size = bytes_.size();
  TRY(storage.put(pack_.name, bytes_, context));
  return std::move(pack_);
}

}  // namespace agents::remote
