#pragma once

#include <map>
#include <string>
#include <string_view>

#include "remote/pack.hpp"
#include "remote/record.hpp"

namespace agents::remote {

// What this machine has read from a remote or written to it. Objects never change, so an entry is
// good for as long as a listing shows its name and size. It only saves work.
struct Cache {
  std::map<std::string, Pack, std::less<>> packs;
  // Records and removals, decrypted.
  std::map<std::string, std::string, std::less<>> documents;
  // The checkpoints of which `packs` were found to hold every chunk.
  Names whole;
};

[[nodiscard]] std::string encode_cache(const Cache& cache);
Result<Cache> decode_cache(std::string_view bytes);

// Empty if the file is absent or damaged.
[[nodiscard]] Cache load_cache(const std::filesystem::path& file);
Result<void> save_cache(const Cache& cache, const std::filesystem::path& file);

}  // namespace agents::remote
