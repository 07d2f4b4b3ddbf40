#include "remote/record.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "remote/layout.hpp"

namespace agents::remote {
namespace {

constexpr std::size_t kCheckpointIdDigits = 12;
constexpr std::uint64_t kYear2200Ms = 7258118400000;
constexpr std::size_t kMostMembers = 10000;

bool is_plain_name(std::string_view text) {
  constexpr std::size_t kLongest = 255;
  return !text.empty() && text.size() <= kLongest && !contains(text, '\n') &&
         printable(text) == text;
}

bool is_well_named(const catalog::Member& member) {
  return is_plain_name(member.resource_id) && is_plain_name(member.name) &&
         std::ranges::count(member.name, '/') == 1 && is_plain_name(member.type) &&
         is_plain_name(member.handler) && is_plain_name(member.manifest.format);
}

std::int64_t number_below(Decoder& in, std::uint64_t limit) {
  const std::uint64_t value = in.number();
  if (value >= limit) in.reject();
  return static_cast<std::int64_t>(value % limit);
}

Result<catalog::Member> decode_member(Decoder& in) {
  catalog::Member member{.resource_id = std::string(in.text()),
                         .name = std::string(in.text()),
                         .type = std::string(in.text()),
                         .handler = std::string(in.text()),
                         .location = std::string(in.text())};
  member.scope = TRY(catalog::decode_scope(in.text()));
  member.manifest = TRY(catalog::decode_manifest(in.text()));
  if (!is_well_named(member)) in.reject();
  return member;
}

void encode_names(const Names& names, Encoder& out) {
  out.number(names.size());
  for (const std::string& name : names) out.text(name);
}

// With an empty `folder`, the ids of checkpoints.
Names decode_names(Decoder& in, std::string_view folder) {
  Names names;
  for (std::size_t left = in.count(); left > 0; --left) {
    const std::string_view name = in.text();
    if (folder.empty() ? !is_hex(name, kCheckpointIdDigits) : !is_object_in(folder, name)) {
      in.reject();
      break;
    }
    names.emplace(name);
  }
  return names;
}

}  // namespace

std::string encode_checkpoint(const catalog::Checkpoint& checkpoint) {
  Encoder out;
  out.text(checkpoint.id).number(static_cast<std::uint64_t>(checkpoint.created_ms));
  out.number(static_cast<std::uint64_t>(checkpoint.sequence)).flag(checkpoint.automatic);
  out.text(checkpoint.message).number(checkpoint.stored_bytes).number(checkpoint.members.size());
  for (const catalog::Member& member : checkpoint.members) {
    out.text(member.resource_id).text(member.name).text(member.type).text(member.handler);
    out.text(member.location).text(catalog::encode(member.scope));
    out.text(catalog::encode(member.manifest));
  }
  return out.take();
}

Result<catalog::Checkpoint> decode_checkpoint(std::string_view bytes) {
  Decoder in(bytes);
  catalog::Checkpoint checkpoint{.id = std::string(in.text())};
  checkpoint.created_ms = number_below(in, kYear2200Ms);
  checkpoint.sequence = number_below(in, INT64_MAX);
  checkpoint.automatic = in.flag();
  checkpoint.message = in.text();
  checkpoint.stored_bytes = static_cast<std::uint64_t>(number_below(in, INT64_MAX));
  Names ids;
  Names names;
  for (std::int64_t left = number_below(in, kMostMembers + 1); left > 0; --left) {
    catalog::Member member = TRY(decode_member(in));
    if (!ids.insert(member.resource_id).second || !names.insert(member.name).second) in.reject();
    checkpoint.members.push_back(std::move(member));
  }
  if (!is_hex(checkpoint.id, kCheckpointIdDigits) || checkpoint.members.empty()) in.reject();
  TRY(in.finish("record"));
  return checkpoint;
}

std::string encode_removal(const Removal& removal) {
  Encoder out;
  encode_names(removal.checkpoints, out);
  encode_names(removal.retired, out);
  out.flag(removal.awaited.has_value());
  if (removal.awaited) encode_names(*removal.awaited, out);
  return out.take();
}

Result<Removal> decode_removal(std::string_view bytes) {
  Decoder in(bytes);
  Removal removal{.checkpoints = decode_names(in, ""), .retired = decode_names(in, kPacks)};
  if (in.flag()) removal.awaited = decode_names(in, kPushes);
  TRY(in.finish("list of removals"));
  return removal;
}

}  // namespace agents::remote
