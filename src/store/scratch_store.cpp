#include "store/scratch_store.hpp"

#include "base/errors.hpp"
#include "store/record.hpp"

namespace agents::store {

Result<Digest> ScratchStore::put(std::string_view data) {
  const Digest id = Digest::of(data);
  if (base_ != nullptr && TRY(base_->contains(id)) && (!distrust_ || base_->get(id))) return id;
  const std::string record = TRY(encode_record(id, data));
  const std::scoped_lock lock(mutex_);
  if (!pack_) pack_.emplace(TRY(File::anonymous(folder_)));
  TRY(pack_->append(id, record));
  return id;
}

Result<std::string> ScratchStore::get(const Digest& id) {
  std::unique_lock lock(mutex_);
  const auto record = pack_ ? TRY(pack_->read(id)) : std::nullopt;
  lock.unlock();
  if (record) return decode_record(id, *record);
  if (base_ != nullptr) return base_->get(id);
  return fail(ErrorCode::kNotFound, "no chunk is named " + id.hex());
}

bool ScratchStore::is_lost(const Digest& id) const {
  return base_ != nullptr && base_->is_lost(id);
}

}  // namespace agents::store
