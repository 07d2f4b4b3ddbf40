// Packs. The input is read as a pack, as a chunk, and as damage to a sound record.

#include "base/os/temporary_folder.hpp"
#include "store/pack.hpp"
#include "store/record.hpp"
#include "target.hpp"

namespace agents::fuzz {
namespace {

void scan(std::string_view input) {
  static const auto kFolder = TemporaryFolder::create({});
  require(kFolder.has_value());
  store::PackFolder packs(open_folder(kFolder->path()).value());
  require(packs.remove(1) && packs.create(1).value().write(input));
  const auto extents = packs.scan(1);
  require(extents.has_value());
  for (const auto& [id, extent] : *extents) {
    const auto chunk = store::decode_record(id, packs.read(1, extent).value());
    require(chunk && Digest::of(*chunk) == id);
  }
}

// Damage is found, or else it has not touched the chunk.
void damage(std::string_view input) {
  const std::string_view flips = take_part(input, "\n");
  const Digest id = Digest::of(input);
  std::string record = store::encode_record(id, input).value();
  require(store::decode_record(id, record) == input);
  for (std::size_t at = 0; at + 1 < flips.size(); at += 2) {
    char& byte = record[static_cast<unsigned char>(flips[at]) % record.size()];
    byte = static_cast<char>(byte ^ flips[at + 1]);
  }
  const auto chunk = store::decode_record(id, record);
  require(chunk ? *chunk == input : chunk.error().code == ErrorCode::kDamaged);
}

}  // namespace

void exercise(std::string_view input) {
  scan(input);
  damage(input);
}

}  // namespace agents::fuzz
