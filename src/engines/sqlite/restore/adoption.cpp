#include "engines/sqlite/restore/adoption.hpp"

#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/snapshot.hpp"

namespace agents::engines::sqlite {

Result<Manifest> adopt(const Manifest& state, const Adoption& adoption, const Job& job) {
  const Snapshot found = TRY(load_snapshot(state, job.store));
  Snapshot snapshot{.condition = found.condition, .metadata = found.metadata};
  adoption.take_over(snapshot.metadata.permissions, snapshot.metadata.attributes);
  // No journal comes along: one can name a file that SQLite then deletes.
  if (found.condition == Condition::kAbsent) return save_snapshot(snapshot, job.store);
  const store::Blob& image = snapshot.files[""] = found.image();
  TRY(adoption.check(image, job));
  if (found.condition == Condition::kPresent && image.size > 0) {
    const Header header = TRY(header_of(image, job.store));
    if (!header.is_valid() || image.chunk_size % header.page_size() != 0 ||
        image.size % header.page_size() != 0) {
      return not_genuine("an SQLite database is not made of whole pages");
    }
  }
  Manifest adopted = TRY(save_snapshot(snapshot, job.store));
  adopted.not_covered = state.not_covered;
  return adopted;
}

}  // namespace agents::engines::sqlite
