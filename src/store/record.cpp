#include "store/record.hpp"

#include <endian.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "base/hash.hpp"

namespace agents::store {
namespace {

constexpr std::size_t kSizeOffset = 32;
constexpr std::size_t kStoredSizeOffset = 36;

void store_u32(std::string& record, std::size_t offset, std::size_t value) {
  const std::uint32_t little = htole32(static_cast<std::uint32_t>(value));
  std::memcpy(&record[offset], &little, sizeof little);
}

std::uint32_t load_u32(std::string_view record, std::size_t offset) {
  std::uint32_t little = 0;
  std::memcpy(&little, &record[offset], sizeof little);
  return le32toh(little);
}

// With longer matches and a smaller table than level 1 has, rows take half the time and a tenth
// more room. The negative levels also leave out the entropy coding, which is most of what remains.
ZSTD_CCtx* compressor_for(std::size_t size, Effort effort) {
  constexpr int kLightLevel = -7;
  constexpr int kHardLevel = 3;
  constexpr int kMinMatch = 7;
  constexpr std::size_t kBytesPerSlot = 64;
  constexpr int kMinTableBits = 8;
  constexpr int kMaxTableBits = 14;
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_reset(kContext.get(), ZSTD_reset_session_and_parameters);
  if (effort == Effort::kHard) {
    ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_compressionLevel, kHardLevel);
    return kContext.get();
  }
  const auto table_bits = static_cast<int>(std::bit_width(size / kBytesPerSlot));
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_compressionLevel,
                         effort == Effort::kLight ? kLightLevel : 1);
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_minMatch, kMinMatch);
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_hashLog,
                         std::clamp(table_bits, kMinTableBits, kMaxTableBits));
  return kContext.get();
}

ZSTD_DCtx* decompressor() {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  return kContext.get();
}

}  // namespace

std::optional<RecordHeader> RecordHeader::parse(std::string_view record) {
  if (record.size() < kSize) return std::nullopt;
  const RecordHeader header{.id = hash_from<Digest>(record),
                            .size = load_u32(record, kSizeOffset),
                            .stored_size = load_u32(record, kStoredSizeOffset)};
  if (header.size > kMaxChunkSize || header.stored_size > header.size) return std::nullopt;
  return header;
}

bool RecordHeader::may_precede(std::string_view body) const {
  if (stored_size == size) return true;
  return body.size() >= sizeof(std::uint32_t) && load_u32(body, 0) == ZSTD_MAGICNUMBER;
}

Result<std::string> encode_record(const Digest& id, std::string_view data, Effort effort) {
  if (data.size() > kMaxChunkSize) {
    return fail(ErrorCode::kInvalidArgument, "a chunk cannot be larger than 64 MiB");
  }
  const std::size_t room = ZSTD_compressBound(data.size());
  std::string record(id.view());
  record.resize(RecordHeader::kSize + room);
  char* body = &record[RecordHeader::kSize];
  std::size_t stored_size =
      ZSTD_compress2(compressor_for(data.size(), effort), body, room, data.data(), data.size());
  if (ZSTD_isError(stored_size) != 0 || stored_size >= data.size()) {
    stored_size = data.copy(body, data.size());
  }
  record.resize(RecordHeader::kSize + stored_size);
  store_u32(record, kSizeOffset, data.size());
  store_u32(record, kStoredSizeOffset, stored_size);
  return record;
}

Result<std::string> decode_record(const Digest& id, std::string_view record) {
  const auto header = RecordHeader::parse(record);
  if (!header || header->id != id || header->record_size() != record.size()) {
    return fail(ErrorCode::kDamaged, "its record is cut short or malformed");
  }
  const std::string_view body = record.substr(RecordHeader::kSize);
  std::string data(header->size, '\0');
  const std::size_t size =
      header->stored_size == header->size
          ? body.copy(data.data(), data.size())
          : ZSTD_decompressDCtx(decompressor(), data.data(), data.size(), body.data(), body.size());
  if (size != data.size() || Digest::of(data) != id) {
    return fail(ErrorCode::kDamaged, "its bytes do not match their checksum");
  }
  return data;
}

}  // namespace agents::store
