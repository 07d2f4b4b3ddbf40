#include <fmt/core.h>

#include <span>

#include "base/errors.hpp"
#include "catalog/catalog.hpp"
#include "catalog/seals.hpp"
#include "store/room.hpp"

namespace agents::catalog {

using sqlite_api::Blob;

Result<void> Catalog::add_checkpoint(Checkpoint& checkpoint) const {
  checkpoint.id = new_id();
  checkpoint.created_ms = now_ms();
  return transaction([&]() -> Result<void> {
    TRY(insert(checkpoint));
    for (const Member& member : checkpoint.members) {
      TRY(set_baseline(member.resource_id, member.manifest));
    }
    return {};
  });
}

Result<void> Catalog::add_pulled(Checkpoint& checkpoint) const {
  return transaction([&] { return insert(checkpoint); });
}

Result<void> Catalog::insert(Checkpoint& checkpoint) const {
  checkpoint.sequence = TRY(database_.integer(
      "INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING sequence",
      {checkpoint.id, checkpoint.created_ms, std::int64_t{checkpoint.automatic ? 1 : 0},
       checkpoint.message, sqlite_api::integer(checkpoint.stored_bytes), checkpoint.origin}));
  for (const Member& member : checkpoint.members) {
    TRY(database_.run(
        "INSERT INTO members VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        {checkpoint.sequence, member.resource_id, member.name, member.type, member.handler,
         member.location, Blob{encode(member.scope)}, Blob{encode(member.manifest)}}));
  }
  return {};
}

Result<void> Catalog::replace_manifest(const Checkpoint& checkpoint, const Member& member) const {
  return change("UPDATE members SET manifest = ? WHERE checkpoint = ? AND resource_id = ?",
                {Blob{encode(member.manifest)}, checkpoint.sequence, member.resource_id});
}

Result<void> Catalog::set_message(std::string_view checkpoint_id, std::string_view message) const {
  return change("UPDATE checkpoints SET message = ? WHERE id = ?", {message, checkpoint_id});
}

Result<void> Catalog::remove_checkpoint(std::string_view id) const {
  return change("DELETE FROM checkpoints WHERE id = ?", {id});
}

Result<void> Catalog::remove_checkpoints(const std::vector<std::string>& ids) const {
  return store::in_batches_that_fit(ids.size(), [&](std::size_t first, std::size_t count) {
    auto removed = transaction([&]() -> Result<void> {
      for (const std::string& id : std::span(ids).subspan(first, count)) TRY(remove_checkpoint(id));
      return {};
    });
    store::shrink_log(database_);
    return removed.map([&] { return count; });
  });
}

Result<std::vector<Checkpoint>> Catalog::checkpoints(std::string_view id_prefix) const {
  return select_checkpoints("id >= ?1 AND id < ?1 || 'g'", {id_prefix});
}

Result<std::optional<Checkpoint>> Catalog::latest_checkpoint(std::string_view resource_id,
                                                             bool manual_only) const {
  // Neither goes through the automatic ones, of which there may be many thousands.
  auto found = TRY(select_checkpoints(
      manual_only
          ? "sequence = (SELECT sequence FROM checkpoints WHERE NOT automatic AND"
            " (SELECT 1 FROM members WHERE checkpoint = sequence AND resource_id = ?)"
            " ORDER BY sequence DESC LIMIT 1)"
          : "sequence = (SELECT checkpoint FROM members JOIN checkpoints ON sequence = checkpoint"
            " WHERE resource_id = ? ORDER BY checkpoint DESC LIMIT 1)",
      {resource_id}));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

Result<std::vector<Checkpoint>> Catalog::select_checkpoints(
    std::string_view condition, sqlite_api::Parameters parameters) const {
  std::vector<Checkpoint> checkpoints;
  auto row = TRY(database_.prepare(
      fmt::format("SELECT sequence, id, created_ms, automatic, message, stored_bytes,"
                  "  resource_id, name, type, handler, location, scope, manifest, {}"
                  " FROM checkpoints JOIN members ON checkpoint = sequence WHERE {}"
                  " ORDER BY sequence DESC, name",
                  unsealed_ ? "''" : "origin", condition),
      parameters));
  while (TRY(row.step())) {
    if (checkpoints.empty() || checkpoints.back().sequence != row.integer(0)) {
      checkpoints.push_back({.sequence = row.integer(0),
                             .id = row.text(1),
                             .created_ms = row.integer(2),
                             .automatic = row.integer(3) != 0,
                             .message = row.text(4),
                             .stored_bytes = row.size(5),
                             .origin = row.text(13)});
    }
    Member member{.resource_id = row.text(6),
                  .name = row.text(7),
                  .type = row.text(8),
                  .handler = row.text(9),
                  .location = row.text(10)};
    member.scope = TRY(decode_scope(row.view(11)));
    member.manifest = TRY(decode_manifest(row.view(12)));
    checkpoints.back().members.push_back(std::move(member));
  }
  return checkpoints;
}

Result<std::optional<Manifest>> Catalog::baseline(std::string_view resource_id) const {
  const std::string bytes =
      TRY(database_.text("SELECT manifest FROM baselines WHERE resource_id = ?", {resource_id}));
  if (auto manifest = decode_manifest(without_seal(bytes).value_or("")))
    return std::move(*manifest);
  const std::optional<Checkpoint> latest = TRY(latest_checkpoint(resource_id, false));
  const Member* member = latest ? latest->member(resource_id) : nullptr;
  if (member == nullptr) return std::nullopt;
  return member->manifest;
}

Result<void> Catalog::set_baseline(std::string_view resource_id, const Manifest& manifest) const {
  // The same one again writes nothing, and so waits for no disk.
  return database_.run(
      "INSERT INTO baselines SELECT id, ?1 FROM resources WHERE id = ?2"
      " ON CONFLICT DO UPDATE SET manifest = ?1 WHERE manifest <> ?1",
      {Blob{with_seal(encode(manifest))}, resource_id});
}

Result<void> Catalog::clear_baselines() const {
  return database_.run("DELETE FROM baselines");
}

}  // namespace agents::catalog
