// What other programs write: tar streams, pg_dump's table of contents and git's index.

#include <fmt/core.h>

#include <array>

#include "base/streams.hpp"
#include "engines/postgres/schema/archive.hpp"
#include "handlers/container/tar.hpp"
#include "target.hpp"
#include "tree/git/index.hpp"

namespace agents::fuzz {
namespace {

using handlers::container::TarMember;
using handlers::container::TarReader;

// Gives each block that bears tar's mark the right checksum, so that changed headers are read.
std::string with_checksums(std::string archive) {
  for (std::size_t block = 0; block + 512 <= archive.size(); block += 512) {
    if (archive.compare(block + 257, 5, "ustar") != 0) continue;
    archive.replace(block + 148, 8, 8, ' ');
    unsigned sum = 0;
    for (const char c : archive.substr(block, 512)) sum += static_cast<unsigned char>(c);
    archive.replace(block + 148, 6, fmt::format("{:06o}", sum));
  }
  return archive;
}

// What was read can be written, and then reads the same.
void rewrite(const TarMember& member) {
  if (member.path.empty() || member.path.ends_with('/')) return;
  std::string header;
  require(handlers::container::TarWriter(append_to(header)).add(member).has_value());
  const auto again = TarReader(source_of(header)).next();
  require(again && *again);
  require((*again)->path.starts_with(member.path) && (*again)->link == member.link);
  require((*again)->size == member.size && (*again)->permissions == member.permissions);
}

void read_tar(const std::string& archive) {
  TarReader reader(source_of(archive));
  std::uint64_t content = 0;
  while (const auto member = reader.next().value_or(std::nullopt)) {
    require(content <= archive.size());  // The members so far were all there.
    rewrite(*member);
    content += member->size;
    std::array<char, 16> start{};
    if (member->size >= start.size() && !reader.read(start)) return;
  }
}

}  // namespace

void exercise(std::string_view input) {
  read_tar(with_checksums(std::string(input)));
  std::ignore = engines::postgres::parse_archive(input);
  std::ignore = tree::staged_in(input);
}

}  // namespace agents::fuzz
