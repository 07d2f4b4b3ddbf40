#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "agents/operations.hpp"
#include "s3/client.hpp"
#include "s3/object.hpp"

// Content, to and from the bucket. It moves in pieces, each of which is one request that can be
// repeated, so an object of any size takes little memory.
namespace agents::s3 {

// What one GET fetches.
inline constexpr std::size_t kRangeSize = std::size_t{4} << 20U;

struct Bytes {
  std::uint64_t size = 0;
  // Called from several threads at once, once for each piece. Pieces start at whole MiB.
  std::function<Result<std::string>(std::uint64_t offset, std::size_t size)> read;

  // One at least, even if it is empty.
  [[nodiscard]] std::size_t count_pieces(std::size_t piece_size) const;
  Result<std::string> piece(std::size_t index, std::size_t piece_size) const;
};

struct Download {
  Object object;
  // In pieces of kRangeSize, unless the object has an omission. Reading fails with kConflict once
  // the object has been replaced. The client and the context must outlive it.
  Bytes bytes;
};

// Nothing if the object is absent.
Result<std::optional<Download>> begin_download(Client& client, const std::string& key,
                                               const Context& context);
// Sends all of a download to `sink`, in order and from one thread at a time.
Result<void> stream_download(const Bytes& bytes, const ByteSink& sink, const Context& context);

// Writes the object, with its metadata, extras and tags, all or nothing. Returns its new ETag.
Result<std::string> upload(Client& client, const Object& object, const Bytes& bytes,
                           const Headers& conditions, const Context& context);
// Fails if the access key may not write the object. It changes nothing.
Result<void> check_may_upload(Client& client, const Object& object, const Context& context);

// Whether its upload has failed because the key that it is to be encrypted with cannot be used.
[[nodiscard]] bool lacks_its_kms_key(const Object& object, const Error& error);

// What makes a request fail unless the key holds `expected`, or is free if that is null.
[[nodiscard]] Headers conditions_for(const Object* expected);

}  // namespace agents::s3
