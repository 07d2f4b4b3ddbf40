#pragma once

#include <vector>

#include "remote/repository.hpp"
#include "remote/walk.hpp"

// Chunks from a remote's packs. Neighbours share a request, and several requests run at once. A
// sink gets the chunk's record (store/record.hpp), which it must check against its name.
namespace agents::remote {

// Reads exactly these copies. A pack with a damaged one becomes suspect.
Result<Losses> read_copies(Repository& repository, std::vector<Copy> copies, const ChunkSink& sink,
                           const Context& context);

enum class From { kAnyPack, kDependablePacks };

// Tries one copy of each chunk after the other, until the sink takes it.
Result<Losses> download(Repository& repository, std::vector<Digest> ids, const ChunkSink& sink,
                        const Context& context, From from = From::kAnyPack);

// Why a chunk has no copy.
[[nodiscard]] Error absence(const Repository& repository);

// A sink that only checks.
Result<void> check_chunk(const Digest& id, std::string_view record);

// The repository and the context must outlive it.
[[nodiscard]] NodeSource nodes_in(Repository& repository, const Context& context);

}  // namespace agents::remote
