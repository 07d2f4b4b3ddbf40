#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "agents/chunks.hpp"

// A record is one chunk as a pack holds it: its name, its size, its stored size, then its bytes,
// compressed with zstd if that made them smaller.
namespace agents::store {

inline constexpr std::size_t kMaxChunkSize = std::size_t{64} << 20U;

struct RecordHeader {
  static constexpr std::size_t kSize = 40;

  Digest id;
  std::uint32_t size = 0;
  std::uint32_t stored_size = 0;

  // Nothing if the bytes cannot be the start of a record.
  [[nodiscard]] static std::optional<RecordHeader> parse(std::string_view record);
  [[nodiscard]] std::uint64_t record_size() const { return kSize + stored_size; }
  // A cheap test of whether this is a header at all, by the first four bytes after it.
  [[nodiscard]] bool may_precede(std::string_view body) const;
};

// How hard to compress. Records of all kinds are read alike.
enum class Effort {
  kLight,  // Only finds long repetitions, in a third of the usual time or less.
  kUsual,
  kHard,  // Takes three times as long, for a tenth to a fifth less room.
};

Result<std::string> encode_record(const Digest& id, std::string_view data,
                                  Effort effort = Effort::kUsual);

// Fails with kDamaged unless the record holds exactly the chunk named `id`.
Result<std::string> decode_record(const Digest& id, std::string_view record);

}  // namespace agents::store
