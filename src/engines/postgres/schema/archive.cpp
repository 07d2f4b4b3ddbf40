#include "engines/postgres/schema/archive.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::postgres {
namespace {

// Minor versions of the format 1, and what each added.
constexpr std::size_t kOldestVersion = 14;
constexpr std::size_t kCompressionAsByte = 15;
constexpr std::size_t kRelationKinds = 16;
constexpr std::size_t kNewestVersion = 16;

constexpr std::int64_t kNoSection = 1;
constexpr std::int64_t kPostData = 4;

class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : in_(bytes) {}

  Result<Entries> read() {
    TRY(read_header());
    Entries entries;
    for (std::int64_t left = integer(); left > 0 && !in_.at_end(); --left) {
      entries.push_back(read_entry(!entries.empty() && entries.back().after_rows));
    }
    if (in_.finish("dump")) return entries;
    return fail(ErrorCode::kUnsupported, "pg_dump's output is not as expected", {},
                "install the pg_dump that comes with the server's version");
  }

 private:
  Result<void> read_header() {
    const bool is_archive = in_.raw(5) == "PGDMP";
    const std::size_t major = byte();
    version_ = byte();
    if (!is_archive || major != 1 || version_ < kOldestVersion || version_ > kNewestVersion) {
      return fail(ErrorCode::kUnsupported,
                  fmt::format("pg_dump writes the unknown format {}.{}", major, version_), {},
                  "install the pg_dump of the server's own version, or a newer agents");
    }
    byte();  // The revision.
    integer_size_ = byte();
    offset_size_ = byte();
    byte();  // The kind of archive.
    in_.raw(version_ >= kCompressionAsByte ? 1 : 1 + integer_size_);
    for (int i = 0; i < 7; ++i) integer();  // The time.
    for (int i = 0; i < 3; ++i) text();     // The database, and the versions of both programs.
    return {};
  }

  // A comment or a grant has no section, and goes with the entry before it.
  Entry read_entry(bool previous_after_rows) {
    Entry entry{.id = static_cast<std::uint64_t>(integer())};
    integer();  // Whether it has rows.
    text();     // Its catalog.
    entry.oid = static_cast<std::uint64_t>(parse_integer(text()).value_or(0));
    entry.tag = text();
    entry.type = text();
    const std::int64_t section = integer();
    entry.after_rows = section == kNoSection ? previous_after_rows : section == kPostData;
    entry.create = text();
    entry.drop = text();
    text();  // Its COPY statement.
    entry.schema = text();
    entry.tablespace = text();
    entry.access_method = text();
    if (version_ >= kRelationKinds) integer();
    entry.owner = text();
    text();  // WITH OIDS.
    while (const auto id = parse_integer(text())) {
      entry.needs.push_back(static_cast<std::uint64_t>(*id));
    }
    in_.raw(1 + offset_size_);
    return entry;
  }

  std::size_t byte() {
    const std::string_view bytes = in_.raw(1);
    return bytes.empty() ? 0 : static_cast<unsigned char>(bytes.front());
  }

  // A sign, then the magnitude, low byte first.
  std::int64_t integer() {
    const bool negative = byte() != 0;
    std::uint32_t magnitude = 0;
    for (std::size_t i = 0; i < integer_size_; ++i) {
      const auto next = static_cast<std::uint32_t>(byte());
      if (i < sizeof magnitude) magnitude |= next << (8 * i);
    }
    return negative ? -std::int64_t{magnitude} : magnitude;
  }

  std::string_view text() {
    const std::int64_t length = integer();
    return in_.raw(length < 0 ? 0 : static_cast<std::size_t>(length));
  }

  Decoder in_;
  std::size_t version_ = 0;
  std::size_t integer_size_ = 0;
  std::size_t offset_size_ = 0;
};

}  // namespace

Result<Entries> parse_archive(std::string_view bytes) {
  return ArchiveReader(bytes).read();
}

}  // namespace agents::engines::postgres
