#include "engines/sqlite/checkpoint/image_overlay.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel.hpp"

namespace agents::engines::sqlite {

Result<std::size_t> ImageOverlay::read_at(std::uint64_t offset, std::span<char> buffer) {
  const std::size_t wanted =
      std::min<std::uint64_t>(buffer.size(), size_ - std::min(size_, offset));
  for (std::size_t done = 0; done < wanted;) {
    const std::size_t room = image_.chunk_size - ((offset + done) % image_.chunk_size);
    const std::size_t length = std::min(room, wanted - done);
    TRY(read_part(offset + done, buffer.subspan(done, length)));
    done += length;
  }
  return wanted;
}

Result<void> ImageOverlay::write_at(std::uint64_t offset, std::string_view bytes) {
  size_ = std::max(size_, offset + bytes.size());
  while (!bytes.empty()) {
    const std::string_view part = bytes.substr(0, image_.chunk_size - (offset % image_.chunk_size));
    TRY(copy_out(offset / image_.chunk_size));
    TRY(file_.write_at(offset_in_file(offset), part));
    offset += part.size();
    bytes.remove_prefix(part.size());
  }
  return {};
}

Result<store::Blob> ImageOverlay::save(const Context& context) {
  const std::size_t chunk_size = image_.chunk_size;
  store::Blob blob = image_;
  blob.size = size_;
  blob.chunks.resize((size_ + chunk_size - 1) / chunk_size);
  blob.fingerprints.resize(blob.chunks.size());
  const auto length = [&](std::uint64_t size, std::size_t chunk) {
    return std::min<std::uint64_t>(chunk_size, size - std::min(size, chunk * chunk_size));
  };
  std::vector<std::size_t> changed;
  for (std::size_t chunk = 0; chunk < blob.chunks.size(); ++chunk) {
    if (length(size_, chunk) != length(image_.size, chunk)) TRY(copy_out(chunk));
    if (is_copied(chunk)) changed.push_back(chunk);
  }
  TRY(parallel_for(changed.size(), [&](std::size_t at) -> Result<void> {
    const std::size_t chunk = changed[at];
    std::string bytes(length(size_, chunk), '\0');
    TRY(read_part(chunk * chunk_size, bytes));
    blob.chunks[chunk] = TRY(store_.put(bytes));
    blob.fingerprints[chunk] = Fingerprint::of(bytes);
    return context.check();
  }));
  return blob;
}

Result<void> ImageOverlay::read_part(std::uint64_t offset, std::span<char> buffer) {
  const std::size_t found =
      TRY(is_copied(offset / image_.chunk_size) ? file_.read_at(offset_in_file(offset), buffer)
                                                : reader_.read_at(offset, buffer));
  std::ranges::fill(buffer.subspan(found), '\0');
  return {};
}

Result<void> ImageOverlay::copy_out(std::size_t chunk) {
  if (is_copied(chunk)) return {};
  if (copies_ == 0) file_ = TRY(File::anonymous({}));
  std::string bytes(image_.chunk_size, '\0');
  TRY(read_part(chunk * bytes.size(), bytes));
  TRY(file_.write_at(copies_ * bytes.size(), bytes));
  places_.resize(std::max(places_.size(), chunk + 1));
  places_[chunk] = ++copies_;
  return {};
}

std::uint64_t ImageOverlay::offset_in_file(std::uint64_t offset) const {
  return ((places_[offset / image_.chunk_size] - 1) * image_.chunk_size) +
         (offset % image_.chunk_size);
}

}  // namespace agents::engines::sqlite
