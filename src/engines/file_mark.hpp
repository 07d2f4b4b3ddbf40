#pragma once

#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "agents/chunks.hpp"
#include "agents/manifest.hpp"
#include "base/codec.hpp"

namespace agents::engines {

// What can be seen of a database's files without reading them. A capture seals its manifest with
// the mark that it took first. While the mark stays the same, so does the database.
//
// Whatever cannot be trusted spoils the mark. Then it equals no other, and seals nothing.
class FileMark {
 public:
  static constexpr std::size_t kSealSize = sizeof(Digest);

  FileMark();

  // The file must stay open until settle().
  void add_file(int descriptor);
  void add_text(std::string_view text) { facts_.text(text); }
  void spoil() { spoiled_ = true; }
  [[nodiscard]] bool is_spoiled() const { return spoiled_; }
  [[nodiscard]] bool equals(const FileMark& other) const;

  // Whether `previous` has this mark's seal, and may stand for a new capture.
  [[nodiscard]] bool vouches_for(const Manifest* previous, ChunkStore& store) const;

  // Sees to it that each write is either complete now, or will change the mark. Call it before the
  // files are read.
  void settle();
  // What ends the payload of the manifest's root, once the rest of the manifest is known. It is
  // empty unless the mark has settled.
  [[nodiscard]] std::string seal(const Manifest& manifest) const;

 private:
  struct Watched {
    int descriptor = -1;
    std::timespec time{};
  };

  [[nodiscard]] Digest digest_with(const Manifest& manifest) const;

  Encoder facts_;
  std::vector<Watched> files_;
  bool spoiled_ = false;
  bool settled_ = false;
};

}  // namespace agents::engines
