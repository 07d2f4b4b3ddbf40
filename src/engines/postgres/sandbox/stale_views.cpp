#include "engines/postgres/sandbox/stale_views.hpp"

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/os/file.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::string_view kStale = " stale";  // It ends the table's note.

fs::path marker_of(const Address& address, const rows::Table& view) {
  const rows::RowSum sum = view.sum();
  const std::string identity =
      Encoder().text(view.name).number(sum.rows).number(sum.hash[0]).number(sum.hash[1]).take();
  return address.clone_folder / ("stale-" + Digest::of(identity).hex());
}

}  // namespace

Result<void> note_stale_views(const Address& address, const Capture& reached,
                              const rows::Snapshot& target) {
  if (address.clone_folder.empty()) return {};
  for (const LiveTable& table : reached.live) {
    const rows::Table* rows = reached.table(table.stored.name);
    const rows::Table* wanted = target.table(table.stored.name);
    if (!table.is_view || rows == nullptr || wanted == nullptr || rows->excluded) continue;
    if (!wanted->excluded && rows->sum() == wanted->sum()) continue;
    TRY(write_private_file(marker_of(address, *rows), {}));
  }
  return {};
}

Capture without_stale_views(const Address& address, Capture capture) {
  if (address.clone_folder.empty()) return capture;
  for (std::size_t i = 0; i < capture.live.size(); ++i) {
    rows::Table& rows = capture.tables[i];
    std::error_code ignored;
    if (!capture.live[i].is_view || rows.excluded || !fs::exists(marker_of(address, rows), ignored))
      continue;
    rows.excluded = true;
    rows.note += kStale;
  }
  return capture;
}

bool is_marked_stale(const rows::Table& view) {
  return view.excluded && view.note.ends_with(kStale);
}

void reveal_stale_views(rows::Snapshot& snapshot, const CapturePoint& other) {
  if (CapturePoint::decode(snapshot.note).database() != other.database()) return;
  for (rows::Table& table : snapshot.tables) {
    if (is_marked_stale(table)) table.excluded = false;
  }
}

}  // namespace agents::engines::postgres
