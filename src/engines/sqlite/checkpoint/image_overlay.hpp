#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "store/blob.hpp"

namespace agents::engines::sqlite {

// A stored image that can be written to. The chunks that change lie in a temporary file.
class ImageOverlay {
 public:
  // The image and the store must outlive it.
  ImageOverlay(const store::Blob& image, ChunkStore& store)
      : image_(image), store_(store), reader_(image, store), size_(image.size) {}

  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Fills the buffer unless the image ends first, and says how much was read.
  Result<std::size_t> read_at(std::uint64_t offset, std::span<char> buffer);
  Result<void> write_at(std::uint64_t offset, std::string_view bytes);
  void resize(std::uint64_t size) { size_ = size; }

  // Stores the chunks that have changed, and shares the others with the image.
  Result<store::Blob> save(const Context& context);

 private:
  // The whole buffer lies in one chunk.
  Result<void> read_part(std::uint64_t offset, std::span<char> buffer);
  Result<void> copy_out(std::size_t chunk);
  [[nodiscard]] bool is_copied(std::size_t chunk) const {
    return chunk < places_.size() && places_[chunk] != 0;
  }
  [[nodiscard]] std::uint64_t offset_in_file(std::uint64_t offset) const;

  const store::Blob& image_;
  ChunkStore& store_;
  store::BlobReader reader_;
  std::uint64_t size_;
  File file_;
  std::vector<std::uint32_t> places_;  // By chunk: its place in the file, from 1.
  std::uint32_t copies_ = 0;
};

}  // namespace agents::engines::sqlite
